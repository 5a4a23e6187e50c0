# `tenon acp`: the Agent Client Protocol, for editors. Each session names its own folder.
bundles: [base]
preset: standard
workspace: any
patch:
  - { id: session-index, disabled: false }
  - { id: session-keeper, disabled: false }
  - { id: mcp, if-configured: false }
  - insert:
      - id: app-acp
        name: app-acp
        grants:
          console: true
          consent: true
          scopes: true
          provide: [tenon:kernel/app]
          import:
            - tenon:agent/agents
            - tenon:agent/approvals
            - tenon:agent/llm-models
            - tenon:agent/mcp-servers
            - tenon:agent/question-desk
            - tenon:agent/session-archive
            - tenon:agent/session-keeper
            - tenon:agent/session-query
          listen:
            - tenon:agent/session-event
            - tenon:agent/assistant-stream
            - tenon:agent/tool-progress
            - tenon:agent/agent-disposed
          allow: { browse: [everywhere] }
