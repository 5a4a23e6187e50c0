# `tenon run`: one task, no questions.
bundles: [base]
preset: standard
patch:
  - insert:
      - id: app-headless
        name: app-headless
        grants:
          console: true
          # With `fs`, to read the files of --image.
          scopes: true
          provide: [tenon:kernel/app]
          import: [tenon:agent/agents, tenon:agent/fs]
          listen: [tenon:agent/session-event]
