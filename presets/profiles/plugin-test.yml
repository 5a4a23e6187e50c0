# `tenon plugin test`: a scripted model tries a plugin in a scratch workspace.
bundles: [base]
preset: standard
workspace: scratch
patch:
  - insert:
      - id: app-plugin-test
        name: app-plugin-test
        grants:
          console: true
          scopes: true
          provide: [tenon:kernel/app, tenon:agent/llm-adapter]
          import: [tenon:agent/agents, tenon:agent/fs-writer, tenon:agent/llm-registry, tenon:agent/session-reader]
          listen: [tenon:agent/turn-stopping]
