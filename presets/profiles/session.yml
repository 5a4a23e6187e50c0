# `tenon session`: stored sessions. It starts no agent.
bundles: [base]
preset: standard
patch:
  - id: session-index
    disabled: false
  - insert:
      - id: app-session
        name: app-session
        grants:
          console: true
          scopes: true
          files: write
          provide: [tenon:kernel/app]
          import:
            - tenon:agent/persistence
            - tenon:agent/session-query
            - tenon:agent/sessions
            - tenon:agent/session-writer
          allow: { browse: [everywhere], append: [session/title] }
