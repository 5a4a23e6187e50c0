- insert:
    - id: "{{name}}"
      name: ./plugin.wasm
      grants:
        listen: [tenon:agent/post-execute]
