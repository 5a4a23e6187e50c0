# `tenon session replay`: recorded replies drive the real loop, and nothing is stored.
bundles: [base]
preset: standard
patch:
  - id: persistence-zstd
    config: { discard-new: true }
  # So that a long log is compacted as it plays.
  - id: llm
    config: { models: { "recording/*": { context-window: 1000000 } } }
  - insert:
      - id: app-replay
        name: app-replay
        # It is what keeps the tools from running.
        required: [tenon:agent/execute]
        grants:
          console: true
          scopes: true
          provide: [tenon:kernel/app, tenon:agent/llm-adapter]
          import: [tenon:agent/agents, tenon:agent/llm-registry, tenon:agent/persistence]
          listen: [tenon:agent/session-event, tenon:agent/execute]
