# The standard tools, offered through `run_code` alone. `config: { mode: both }` offers them directly too.
- include: standard

- id: code-mode
  name: code-mode
  # Each program gets this budget. One that is cancelled is not waited for.
  budget: { calls: 4096, drain-ms: 0 }
  grants:
    mount: true
    listen: [tenon:agent/agent-request]
    # A program is given `program` and `program-host`, which this row must hold in order to pass them on.
    provide: [tenon:agent/program-host, tenon:agent/program]
    import: [tenon:agent/tools, tenon:agent/program-host, tenon:agent/program]
