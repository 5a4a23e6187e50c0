# `tenon sdk`: DeepSeek Harness's JSON-RPC, for programs. The client names the folder.
bundles: [base]
preset: standard
workspace: any
# That harness's SDK always sets this variable, and expects the sessions there.
home:
  variable: DSH_HOME
  hidden: [.credentials.yaml, .env, ~/.tenon/credentials, ~/.tenon/plugins, ~/.tenon/sessions]
patch:
  - { id: session-index, disabled: false }
  - { id: session-keeper, disabled: false }
  - insert:
      - id: app-sdk
        name: app-sdk
        grants:
          console: true
          consent: true
          scopes: true
          provide: [tenon:kernel/app]
          import:
            - tenon:agent/agents
            - tenon:agent/llm-models
            - tenon:agent/question-desk
            - tenon:agent/session-keeper
            - tenon:agent/session-query
            - tenon:agent/session-reader
            # To move the working directory, by the tool that the model has for it.
            - tenon:agent/tools
          listen:
            - tenon:agent/session-event
            - tenon:agent/assistant-stream
            - tenon:agent/tool-progress
            - tenon:agent/agent-closing
            - tenon:agent/agent-disposed
