# `tenon session`: stored sessions. It starts no agent.
bundles: [base]
preset: standard
patch:
  - id: session-index
    disabled: false
  - id: session-keeper
    disabled: false
  - insert:
      - id: app-session
        name: app-session
        grants:
          console: true
          scopes: true
          files: read
          provide: [tenon:kernel/app]
          import:
            - tenon:agent/persistence
            - tenon:agent/session-query
            - tenon:agent/session-archive
            - tenon:agent/session-keeper
          allow: { browse: [everywhere] }
