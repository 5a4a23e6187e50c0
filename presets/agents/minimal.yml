# A one-line prompt, a persistent `bash` and `str_replace_editor`, for measuring a model with little help.
- id: loop
  name: loop
  budget: { drain-ms: 3600000 }
  grants:
    provide: [tenon:agent/agent-loop]
    import: [tenon:agent/loop-registry, tenon:agent/steps, tenon:agent/llm, tenon:agent/tools]

- id: persona
  name: persona
  config: { text: You are a software engineer at work in the user's project. }

# Nearer to this preset's tools than `shell-local`, so they use it.
- id: shell-persistent
  name: shell-local
  config: { persistent: true }
  grants:
    provide: [tenon:agent/shell, tenon:agent/shell-progress, tenon:agent/shell-processes]
    listen: [tenon:agent/agent-started, tenon:agent/agent-disposed]
    import: [tenon:agent/tool-progress]
    process: true
    files: write

- id: tool-bash-persistent
  name: tool-bash
  config: { persistent: true }
  grants:
    import: [tenon:agent/shell, tenon:agent/shell-progress]

- id: tool-editor
  name: tool-files
  config: { editor: true }
  grants:
    listen: [tenon:agent/agent-disposed]
    import: [tenon:agent/fs, tenon:agent/fs-writer, tenon:agent/session-writer]
    allow: { append: [file/change] }
