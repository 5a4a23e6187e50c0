# The standard agent, which can also write plugins for itself.
- include: standard

- id: creative
  name: tool-creative
  # Its plugins get no more than this. A loop among them needs the time to finish its step.
  budget: { drain-ms: 3600000 }
  grants:
    mount: true
    inspect: true
    listen: [tenon:agent/pre-step, tenon:agent/agent-disposed]
    import: [tenon:agent/tools, tenon:agent/session-reader, tenon:agent/session-writer]
    allow: { append: ["plugin/*"] }
