- insert:
    - id: "{{name}}"
      name: ./plugin.wasm
      config: { words: [swordfish] }
      grants:
        listen: [tenon:agent/post-execute]
