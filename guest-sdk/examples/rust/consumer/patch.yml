- insert:
    - id: "{{name}}"
      name: ./plugin.wasm
      grants:
        import: [acme:tally/counters]
    # tenon plugin new provider --lang rust --example provider && tenon plugin build provider
    - id: provider
      name: ../provider/plugin.wasm
      grants:
        provide: [acme:tally/counters]
