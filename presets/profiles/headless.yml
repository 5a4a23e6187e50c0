# `tenon run`: one task, no questions.
bundles: [base]
preset: standard
patch:
  - insert:
      - id: app-headless
        name: app-headless
        grants:
          console: true
          provide: [tenon:kernel/app]
          import: [tenon:agent/agents]
          listen: [tenon:agent/session-event]
