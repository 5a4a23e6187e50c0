# `tenon run`: one task, no questions.
bundles: [base]
preset: standard
patch:
  - insert:
      - id: app-headless
        name: app-headless
        grants:
          console: true
          # With `fs`, to read the files of --image and --output-schema.
          scopes: true
          provide: [tenon:kernel/app]
          # The last two offer the tool of --output-schema, and check a reply with it.
          import: [tenon:agent/agents, tenon:agent/fs, tenon:agent/agent-tools, tenon:agent/tools]
          listen: [tenon:agent/session-event]
