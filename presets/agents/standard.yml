# A coding agent that reads, searches, edits and runs commands.
- id: loop
  name: loop
  # A loop that is replaced first finishes its step, which may take long.
  budget: { drain-ms: 3600000 }
  grants:
    provide: [tenon:agent/agent-loop]
    import: [tenon:agent/loop-registry, tenon:agent/steps, tenon:agent/llm, tenon:agent/tools]

- id: persona
  name: persona

- id: instructions
  name: instructions
  grants:
    listen: [tenon:agent/pre-step, tenon:agent/tool-guard, tenon:agent/agent-disposed]
    import: [tenon:agent/fs, tenon:agent/fs-survey, tenon:agent/session-reader, tenon:agent/session-writer]
    allow: { append: [notice/show] }

- id: skills
  name: skills
  optional: true
  grants:
    provide: [tenon:agent/command-source]
    listen: [tenon:agent/pre-step, tenon:agent/agent-disposed]
    import:
      - tenon:agent/command-source-registry
      - tenon:agent/fs
      - tenon:agent/fs-survey
      - tenon:agent/inbox
      - tenon:agent/session-reader
      - tenon:agent/session-writer
    allow: { append: [notice/show] }

- id: runtime-context
  name: runtime-context
  grants:
    listen: [tenon:agent/pre-step]
    import: [tenon:agent/session-reader]

- id: compaction
  name: compaction
  grants:
    listen:
      - tenon:agent/agent-request
      - tenon:agent/llm-stream
      - tenon:agent/request-error
      - tenon:agent/agent-disposed
    import: [tenon:agent/llm-aside, tenon:agent/llm-models, tenon:agent/session-reader, tenon:agent/session-writer]
    allow: { append: ["compaction/*"], replace: [system/message, user/message, tool/result] }

- id: spill
  name: spill
  grants:
    listen: [tenon:agent/post-execute]
    import: [tenon:agent/fs-writer]

- id: tool-files
  name: tool-files
  grants:
    listen: [tenon:agent/agent-disposed]
    import: [tenon:agent/fs, tenon:agent/fs-writer, tenon:agent/session-writer]
    allow: { append: [file/change] }

- id: tool-planning
  name: tool-planning
  optional: true
  grants:
    listen: [tenon:agent/agent-started, tenon:agent/pre-step, tenon:agent/agent-disposed]
    import:
      - tenon:agent/fs
      - tenon:agent/questions
      - tenon:agent/plan-review
      - tenon:agent/session-reader
      - tenon:agent/session-writer
    allow: { place: [directory], append: [todo/write, working-directory/change, deliverables/presented] }

- id: goals
  name: goals
  optional: true
  grants:
    listen: [tenon:agent/agent-started, tenon:agent/pre-step, tenon:agent/turn-ended, tenon:agent/agent-disposed]
    import: [tenon:agent/inbox, tenon:agent/session-reader, tenon:agent/session-writer]
    allow: { append: [goal/change] }

- id: schedules
  name: schedules
  optional: true
  grants:
    listen: [tenon:agent/agent-started, tenon:agent/turn-ended, tenon:agent/agent-disposed]
    import: [tenon:agent/inbox, tenon:agent/session-reader, tenon:agent/session-writer]
    allow: { append: [schedule/change] }

- id: lsp
  name: lsp
  optional: true
  if-configured: true
  grants:
    settings:
      - { file: $TENON_HOME/lsp.json, variables: true, widen: true }
      - { file: .lsp.json, variables: true, widen: true }
    process: true
    listen: [tenon:agent/post-execute, tenon:agent/agent-closing, tenon:agent/agent-disposed]
    import: [tenon:agent/agent-scopes, tenon:agent/fs, tenon:agent/session-writer]
    allow: { append: [notice/show] }

- id: tool-search
  name: tool-search
  grants:
    import: [tenon:agent/fs]

- id: tool-bash
  name: tool-bash
  grants:
    import: [tenon:agent/shell, tenon:agent/shell-progress, tenon:agent/jobs]

- id: tool-jobs
  name: tool-jobs
  optional: true
  grants:
    provide: [tenon:agent/jobs]
    listen: [tenon:agent/tool-guard, tenon:agent/turn-stopping, tenon:agent/agent-closing]
    import:
      - tenon:agent/shell-processes
      - tenon:agent/inbox
      - tenon:agent/agent-scopes
      - tenon:agent/session-reader
      - tenon:agent/session-writer
    allow: { append: ["job/*"] }

- id: tool-terminal
  name: tool-terminal
  optional: true
  disabled: true
  grants:
    listen: [tenon:agent/agent-disposed]
    import: [tenon:agent/shell-processes]

- id: tool-web
  name: tool-web
  optional: true
  grants:
    import: [tenon:agent/origin-approval, tenon:agent/web-search]
    http: [public]

# It needs the row `session-index`, which is off too.
- id: tool-sessions
  name: tool-sessions
  disabled: true
  grants:
    import: [tenon:agent/session-query, tenon:agent/session-reader]

- id: subagents
  name: subagents
  optional: true
  # A workflow's script gets this budget too. One that is cancelled is not waited for.
  budget: { calls: 4096, drain-ms: 0 }
  grants:
    mount: true
    listen: [tenon:agent/agent-started, tenon:agent/agent-closing]
    # A script is given `program` and `workflow-host`, which this row must hold in order to pass them on.
    provide: [tenon:agent/workflow-host, tenon:agent/program]
    import:
      - tenon:agent/agents
      - tenon:agent/inbox
      - tenon:agent/agent-tools
      - tenon:agent/tools
      - tenon:agent/fs
      - tenon:agent/llm-models
      - tenon:agent/session-reader
      - tenon:agent/session-writer
      - tenon:agent/workflow-host
      - tenon:agent/program
    allow:
      place: [directory]
      append: [subagent/catalog, subagent/settled, subagent/outstanding, "tool-workflow/*", working-directory/change]

# Other programs as subagents. docs/external-agents.md says how to name them.
- id: external-agents
  name: external-agents
  optional: true
  disabled: true
  grants:
    process: true
    # To put their requests for permission to the person.
    consent: true
    provide: [tenon:agent/subagent-provider]
    import: [tenon:agent/subagent-registry, tenon:agent/session-reader, tenon:agent/session-writer]
    allow: { append: [subagent/conversation, subagent/activity] }
