- id: shell-local
  name: ./plugin.wasm
  grants:
    provide: [tenon:agent/shell]
