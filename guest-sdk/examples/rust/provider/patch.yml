- insert:
    - id: "{{name}}"
      name: ./plugin.wasm
      grants:
        provide: [acme:tally/counters]
