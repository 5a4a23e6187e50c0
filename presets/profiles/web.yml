# `tenon web`: chat, trajectory and the plugin graph in a browser.
bundles: [base]
preset: standard
workspace: any
patch:
  - id: session-index
    disabled: false
  - id: session-keeper
    disabled: false
  - insert:
      - id: app-web
        name: app-web
        # It holds the sessions that are being shown, and whole exports.
        budget: { memory-mb: 1024 }
        grants:
          serve: true
          console: true
          consent: true
          inspect: true
          scopes: true
          # To complete `@file`.
          files: read
          provide: [tenon:kernel/app, tenon:agent/view-registry]
          import:
            - tenon:agent/agents
            - tenon:agent/approvals
            - tenon:agent/fs
            - tenon:agent/fs-writer
            - tenon:agent/llm-models
            - tenon:agent/question-desk
            - tenon:agent/session-archive
            - tenon:agent/session-keeper
            - tenon:agent/session-query
            - tenon:agent/view-handler
          listen:
            - tenon:agent/agent-disposed
            - tenon:agent/assistant-stream
            - tenon:agent/session-event
            - tenon:agent/tool-progress
          allow: { browse: [everywhere] }
