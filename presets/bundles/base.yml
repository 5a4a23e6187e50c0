# The services that every agent stands on. Row order never matters.
- insert:
    - id: persistence-zstd
      name: persistence-zstd
      grants:
        provide: [tenon:agent/persistence]
        store: sessions

    - id: session
      name: session
      grants:
        provide: [tenon:agent/sessions, tenon:agent/session-reader, tenon:agent/session-writer]
        import: [tenon:agent/persistence, tenon:agent/session-event]

    - id: session-index
      name: session-index
      disabled: true
      grants:
        provide: [tenon:agent/session-query]
        import: [tenon:agent/persistence]
        store: sessions

    - id: session-keeper
      name: session-keeper
      optional: true
      disabled: true
      grants:
        provide: [tenon:agent/session-archive, tenon:agent/session-keeper]
        import: [tenon:agent/persistence, tenon:agent/sessions, tenon:agent/session-reader, tenon:agent/session-writer]
        allow: { append: [session/title] }
        files: write

    - id: session-title
      name: session-title
      disabled: true
      grants:
        listen: [tenon:agent/turn-stopping]
        import: [tenon:agent/llm-aside, tenon:agent/session-reader, tenon:agent/session-writer]
        allow: { append: [session/title] }

    - id: prompt
      name: prompt
      grants:
        provide: [tenon:agent/prompt, tenon:agent/prompt-registry]

    - id: tools
      name: tools
      grants:
        provide:
          - tenon:agent/tools
          - tenon:agent/tool-registry
          - tenon:agent/agent-tools
          - tenon:agent/tool-source-registry
          - tenon:agent/tool-limits
          - tenon:agent/execute
        import:
          - tenon:agent/tool-source
          - tenon:agent/session-writer
          - tenon:agent/tool
          - tenon:agent/pre-execute
          - tenon:agent/tool-guard
          - tenon:agent/execute
          - tenon:agent/post-execute
        allow: { append: [tool/call, tool/result, "tool/ptc-*"] }

    - id: agents
      name: agents
      grants:
        scopes: true
        provide:
          - tenon:agent/agents
          - tenon:agent/inbox
          - tenon:agent/agent-scopes
          - tenon:agent/subagent-registry
          - tenon:agent/steps
          - tenon:agent/loop-registry
          - tenon:agent/command-registry
          - tenon:agent/command-source-registry
        import:
          - tenon:agent/sessions
          - tenon:agent/session-reader
          - tenon:agent/session-writer
          - tenon:agent/prompt
          - tenon:agent/llm
          - tenon:agent/agent-loop
          - tenon:agent/subagent-provider
          - tenon:agent/tool-limits
          - tenon:agent/command
          - tenon:agent/command-source
          - tenon:agent/pre-step
          - tenon:agent/turn-stopping
          - tenon:agent/turn-ended
          - tenon:agent/agent-started
          - tenon:agent/agent-closing
          - tenon:agent/agent-disposed
        allow:
          # A forked subagent starts with a copy of its parent's messages, of every role.
          append: ["turn/*", "step/*", "agent/*", permission/preset, subagent/descriptor, session/title,
                   system/message, user/message, assistant/message, tool/result]

    - id: llm
      name: llm
      grants:
        provide:
          - tenon:agent/llm
          - tenon:agent/llm-aside
          - tenon:agent/llm-models
          - tenon:agent/llm-registry
          - tenon:agent/llm-stream
        listen: [tenon:agent/agent-disposed]
        import:
          - tenon:agent/session-reader
          - tenon:agent/session-writer
          - tenon:agent/llm-adapter
          - tenon:agent/agent-request
          - tenon:agent/llm-stream
          - tenon:agent/request-error
        allow: { append: ["request/*", "assistant/*"] }

    - id: llm-retry
      name: llm-retry
      grants:
        listen: [tenon:agent/request-error]
        import: [tenon:agent/session-reader, tenon:agent/session-writer]
        allow: { append: ["llm/*"] }

    - id: llm-deepseek
      name: llm-http
      config:
        provider: deepseek
        protocol: messages
        aliases: [deepseek-official]
        base-url: ${env:DEEPSEEK_BASE_URL:-https://api.deepseek.com/anthropic}
        default-model: deepseek-flash
        dialect: deepseek
        rank: 10
      grants:
        provide: &adapter-provides [tenon:agent/llm-adapter]
        listen: &adapter-listens [tenon:agent/agent-disposed, tenon:agent/llm-address]
        import: &adapter-imports [tenon:agent/llm-registry, tenon:agent/session-reader, tenon:agent/assistant-stream]
        http:
          - origin: ${env:DEEPSEEK_BASE_URL:-https://api.deepseek.com/anthropic}
            secret: DEEPSEEK_API_KEY
            header: x-api-key

    - id: llm-anthropic
      name: llm-http
      config:
        provider: anthropic
        protocol: messages
        aliases: []
        base-url: ${env:ANTHROPIC_BASE_URL:-https://api.anthropic.com}
        default-model: claude-sonnet-5-6
        dialect: anthropic
        rank: 20
      grants:
        provide: *adapter-provides
        listen: *adapter-listens
        import: *adapter-imports
        http:
          - origin: ${env:ANTHROPIC_BASE_URL:-https://api.anthropic.com}
            secret: ANTHROPIC_API_KEY
            header: x-api-key

    - id: llm-openai
      name: llm-http
      config:
        provider: openai
        protocol: responses
        base-url: ${env:OPENAI_BASE_URL:-https://api.openai.com/v1}
        default-model: gpt-5.6
        rank: 30
      grants:
        provide: *adapter-provides
        listen: *adapter-listens
        import: *adapter-imports
        http:
          - origin: ${env:OPENAI_BASE_URL:-https://api.openai.com/v1}
            secret: OPENAI_API_KEY
            header: authorization

    # Granting an origin bare as well makes its key optional.
    - id: llm-openai-chat
      name: llm-http
      config:
        provider: openai-chat
        protocol: chat
        base-url: ${env:OPENAI_BASE_URL:-https://api.openai.com/v1}
        rank: 40
      grants:
        provide: *adapter-provides
        listen: *adapter-listens
        import: *adapter-imports
        http:
          - origin: ${env:OPENAI_BASE_URL:-https://api.openai.com/v1}
            secret: OPENAI_API_KEY
            header: authorization
          - ${env:OPENAI_BASE_URL:-https://api.openai.com/v1}

    # These cost nothing and reach nowhere until a patch enables them.
    - id: llm-openrouter
      name: llm-http
      disabled: true
      config:
        provider: openrouter
        protocol: chat
        base-url: ${env:OPENROUTER_BASE_URL:-https://openrouter.ai/api/v1}
        dialect: openrouter
        rank: 50
      grants:
        provide: *adapter-provides
        listen: *adapter-listens
        import: *adapter-imports
        http:
          - origin: ${env:OPENROUTER_BASE_URL:-https://openrouter.ai/api/v1}
            secret: OPENROUTER_API_KEY
            header: authorization

    - id: llm-gemini
      name: llm-http
      disabled: true
      config:
        provider: gemini
        protocol: chat
        base-url: ${env:GEMINI_BASE_URL:-https://generativelanguage.googleapis.com/v1beta/openai}
        dialect: gemini
        rank: 50
      grants:
        provide: *adapter-provides
        listen: *adapter-listens
        import: *adapter-imports
        http:
          - origin: ${env:GEMINI_BASE_URL:-https://generativelanguage.googleapis.com/v1beta/openai}
            secret: GEMINI_API_KEY
            header: authorization

    - id: llm-ollama
      name: llm-http
      disabled: true
      config:
        provider: ollama
        protocol: chat
        base-url: ${env:OLLAMA_BASE_URL:-http://127.0.0.1:11434/v1}
        dialect: ollama
        rank: 50
      grants:
        provide: *adapter-provides
        listen: *adapter-listens
        import: *adapter-imports
        http:
          - origin: ${env:OLLAMA_BASE_URL:-http://127.0.0.1:11434/v1}
            secret: OLLAMA_API_KEY
            header: authorization
          - ${env:OLLAMA_BASE_URL:-http://127.0.0.1:11434/v1}

    - id: llm-vllm
      name: llm-http
      disabled: true
      config:
        provider: vllm
        protocol: chat
        base-url: ${env:VLLM_BASE_URL:-http://127.0.0.1:8000/v1}
        dialect: generic
        rank: 50
      grants:
        provide: *adapter-provides
        listen: *adapter-listens
        import: *adapter-imports
        http:
          - origin: ${env:VLLM_BASE_URL:-http://127.0.0.1:8000/v1}
            secret: VLLM_API_KEY
            header: authorization
          - ${env:VLLM_BASE_URL:-http://127.0.0.1:8000/v1}

    - id: llm-llama-cpp
      name: llm-http
      disabled: true
      config:
        provider: llama-cpp
        protocol: chat
        base-url: ${env:LLAMA_BASE_URL:-http://127.0.0.1:8080/v1}
        dialect: generic
        rank: 50
      grants:
        provide: *adapter-provides
        listen: *adapter-listens
        import: *adapter-imports
        http:
          - origin: ${env:LLAMA_BASE_URL:-http://127.0.0.1:8080/v1}
            secret: LLAMA_API_KEY
            header: authorization
          - ${env:LLAMA_BASE_URL:-http://127.0.0.1:8080/v1}

    # A query goes only to the address that has the conversation anyway.
    - id: web-search
      name: search-http
      optional: true
      config:
        providers:
          - only-with: deepseek
            protocol: messages
            base-url: ${env:DEEPSEEK_BASE_URL:-https://api.deepseek.com/anthropic}
            model: deepseek-flash
          - only-with: anthropic
            protocol: messages
            base-url: ${env:ANTHROPIC_BASE_URL:-https://api.anthropic.com}
            model: claude-haiku-5-5
      grants:
        provide: [tenon:agent/web-search]
        import: [tenon:agent/session-reader, tenon:agent/llm-address]
        http:
          - origin: ${env:DEEPSEEK_BASE_URL:-https://api.deepseek.com/anthropic}
            secret: DEEPSEEK_API_KEY
            header: x-api-key
          - origin: ${env:ANTHROPIC_BASE_URL:-https://api.anthropic.com}
            secret: ANTHROPIC_API_KEY
            header: x-api-key

    - id: fs-local
      name: fs-local
      grants:
        provide: [tenon:agent/fs, tenon:agent/fs-writer, tenon:agent/fs-survey]
        files: write

    - id: shell-local
      name: shell-local
      grants:
        provide: [tenon:agent/shell, tenon:agent/shell-progress, tenon:agent/shell-processes]
        listen: [tenon:agent/agent-started, tenon:agent/agent-disposed]
        import: [tenon:agent/tool-progress]
        process: true
        files: write

    - id: mcp
      name: mcp
      optional: true
      # A profile whose person can type /mcp, or whose editor brings servers, sets this to false.
      if-configured: true
      grants:
        settings:
          - { file: $TENON_HOME/mcp.json, variables: true, origins: url, widen: true }
          - { file: .mcp.json, variables: true, origins: url, widen: true }
        process: true
        provide: [tenon:agent/mcp-servers, tenon:agent/tool-source]
        listen: [tenon:agent/agent-started, tenon:agent/agent-closing, tenon:agent/agent-disposed]
        import:
          - tenon:agent/agent-scopes
          - tenon:agent/tool-source-registry
          - tenon:agent/tools
          - tenon:agent/session-writer
          # For /mcp add.
          - tenon:agent/questions
          - tenon:agent/fs
          - tenon:agent/fs-writer
        allow: { append: [notice/show], reach: [place] }

    - id: permissions
      name: permissions
      required: [tenon:kernel/app, tenon:agent/tool-guard, tenon:agent/execute]
      grants:
        consent: true
        provide: [tenon:agent/approvals, tenon:agent/origin-approval]
        listen: [tenon:agent/tool-guard, tenon:agent/execute, tenon:agent/agent-disposed]
        import: [tenon:agent/session-writer]
        allow: { append: ["approval/*"] }

    - id: questions
      name: questions
      optional: true
      # Its calls wait for a person, so none would end in time.
      budget: { drain-ms: 0 }
      grants:
        provide: [tenon:agent/questions, tenon:agent/question-desk]

    - id: plan-mode
      name: plan-mode
      optional: true
      required: [tenon:agent/pre-step, tenon:agent/tool-guard]
      grants:
        provide: [tenon:agent/plan-review]
        listen: [tenon:agent/pre-step, tenon:agent/tool-guard, tenon:agent/agent-started, tenon:agent/agent-disposed]
        import: [tenon:agent/questions, tenon:agent/inbox, tenon:agent/session-reader, tenon:agent/session-writer]
        allow: { place: [read-only], append: [plan/mode] }

    - id: telemetry
      name: telemetry
      optional: true
      disabled: true
      config:
        endpoint: ${env:OTEL_EXPORTER_OTLP_ENDPOINT:-http://127.0.0.1:4318}
      grants:
        listen: [tenon:agent/session-event, tenon:agent/agent-closing]
        http:
          - ${env:OTEL_EXPORTER_OTLP_ENDPOINT:-http://127.0.0.1:4318}

    - id: feedback
      name: feedback
      optional: true
      grants:
        import: [tenon:agent/session-writer]
        allow: { append: [feedback/record] }

    - id: guards
      name: guards
      required: [tenon:kernel/app, tenon:agent/execute, tenon:agent/pre-step]
      grants:
        listen: [tenon:agent/execute, tenon:agent/pre-step, tenon:agent/agent-disposed]
        import: [tenon:agent/session-reader]

    - id: hooks
      name: hooks
      optional: true
      if-configured: true
      required: [tenon:agent/pre-step, tenon:agent/pre-execute]
      grants:
        process: true
        settings:
          - { file: ~/.claude/settings.json, keys: [hooks, disableAllHooks], strict: true }
          - { file: ~/.codex/hooks.json, strict: true }
          - { file: ~/.codex/config.toml, keys: [hooks], strict: true }
          - { file: $TENON_HOME/hooks.json, strict: true }
          - { file: .claude/settings.json, keys: [hooks, disableAllHooks], strict: true }
          - { file: .claude/settings.local.json, keys: [hooks, disableAllHooks], strict: true }
          - { file: .codex/hooks.json, strict: true }
          - { file: .codex/config.toml, keys: [hooks], strict: true }
          - { file: .tenon/hooks.json, strict: true }
        listen:
          - tenon:agent/pre-step
          - tenon:agent/pre-execute
          - tenon:agent/post-execute
          - tenon:agent/turn-stopping
          - tenon:agent/agent-started
          - tenon:agent/agent-closing
          - tenon:agent/agent-disposed
        import: [tenon:agent/session-reader, tenon:agent/session-writer, tenon:agent/questions]
        allow: { append: ["hook/*", notice/show] }
