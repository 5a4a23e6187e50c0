# A line prompt that never moves the cursor: for screen readers, dumb terminals and pipes.
bundles: [base]
preset: standard
stands-in-for: terminal
patch:
  # Servers start while the person types, and one that is late joins later.
  - id: mcp
    if-configured: false
    config: { wait-ms: 0 }
  - insert:
      # A patch of the profile `terminal` may name it.
      - { id: app-terminal, name: app-terminal, disabled: true }
      - id: app-prompt
        name: app-prompt
        grants:
          console: true
          consent: true
          scopes: true
          provide: [tenon:kernel/app]
          import:
            - tenon:agent/agents
            - tenon:agent/approvals
            - tenon:agent/fs
            - tenon:agent/llm-models
            - tenon:agent/question-desk
          listen: [tenon:agent/session-event, tenon:agent/assistant-stream]
