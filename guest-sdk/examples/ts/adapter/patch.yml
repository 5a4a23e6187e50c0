- insert:
    - id: "{{name}}"
      name: ./plugin.wasm
      grants:
        provide: [tenon:agent/llm-adapter]
        import: [tenon:agent/llm-registry, tenon:agent/session-reader, tenon:agent/assistant-stream]
