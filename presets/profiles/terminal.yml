# Bare `tenon`: the terminal UI.
bundles: [base]
preset: standard
patch:
  # Servers start while the person types, and one that is late joins later.
  - id: mcp
    if-configured: false
    config: { wait-ms: 0 }
  - id: session-index
    disabled: false
  - id: session-keeper
    disabled: false
  - insert:
      # This profile's patch may name it, since the profile `plain` reads that too.
      - { id: app-prompt, name: app-prompt, disabled: true }
      - id: app-terminal
        name: app-terminal
        grants:
          console: true
          consent: true
          scopes: true
          inspect: true
          # To complete names after `@`.
          files: read
          provide: [tenon:kernel/app]
          import:
            - tenon:agent/agents
            - tenon:agent/approvals
            - tenon:agent/fs
            - tenon:agent/llm-aside
            - tenon:agent/llm-models
            - tenon:agent/question-desk
            - tenon:agent/session-archive
            - tenon:agent/session-keeper
            - tenon:agent/session-query
            - tenon:agent/shell
          listen: [tenon:agent/session-event, tenon:agent/assistant-stream, tenon:agent/tool-progress]
