- insert:
    - id: "{{name}}"
      name: ./plugin.wasm
      grants:
        listen: [tenon:agent/pre-step]
