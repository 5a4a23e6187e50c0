- insert:
    - id: "{{name}}"
      name: ./plugin.wasm
      required: [tenon:agent/tool-guard]
      grants:
        listen: [tenon:agent/tool-guard]
