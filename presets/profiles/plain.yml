# A line prompt that never moves the cursor: for screen readers, dumb terminals and pipes.
bundles: [base]
preset: standard
patch:
  - insert:
      - id: app-prompt
        name: app-prompt
        grants:
          console: true
          consent: true
          scopes: true
          provide: [tenon:kernel/app]
          import: [tenon:agent/agents, tenon:agent/approvals, tenon:agent/fs, tenon:agent/llm-models]
          listen: [tenon:agent/session-event, tenon:agent/assistant-stream]
