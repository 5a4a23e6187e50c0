- id: loop
  name: ./plugin.wasm
  grants:
    provide: [tenon:agent/agent-loop]
    import: [tenon:agent/loop-registry, tenon:agent/steps, tenon:agent/llm, tenon:agent/tools]
