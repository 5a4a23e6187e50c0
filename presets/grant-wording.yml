# How a grant is put to a person. Each phrase follows "It may". An interface that is missing here is
# shown by its name.
rows: # These follow "which", where a project's patch changes the row.
  sandbox: sets what commands and file tools can reach
  permissions: holds the rules that allow, ask about and deny tool calls
  plan-mode: keeps the agent from writing while it plans
  guards: stops calls that hang or repeat
  telemetry: sends traces of your sessions to a collector
  hooks: runs the commands of your hook files
  persona: tells the model how to behave
settings: # These follow "asks to", where a project has the file.
  .mcp.json: connect to these MCP servers, or start them in the sandbox
  .lsp.json: start these language servers in the sandbox
  .claude/settings.json: run these hooks
  .claude/settings.local.json: run these hooks
  .codex/hooks.json: run these hooks
  .codex/config.toml: run these hooks
  .tenon/hooks.json: run these hooks
import:
  tenon:agent/tool-registry: offer its own tools to the model
  tenon:agent/agent-scopes: act with all that an agent may do, for as long as it lasts
  tenon:agent/agent-tools: offer its own tools to one agent
  tenon:agent/tool-source-registry: offer any number of tools, which may differ for each agent
  tenon:agent/mcp-servers: start MCP servers for an agent
  tenon:agent/prompt-registry: add to the system prompt
  tenon:agent/command-registry: offer slash commands of its own
  tenon:agent/command-source-registry: offer slash commands that differ from agent to agent
  tenon:agent/prompt: read the system prompt
  tenon:agent/tools: run any of the agent's tools
  tenon:agent/program-host: call tools for a program of `run_code`
  tenon:agent/fs: read and search your files
  tenon:agent/fs-survey: list your folders and read your files
  tenon:agent/web-search: search the web, at your expense
  tenon:agent/origin-approval: have you asked whether it may reach a site
  tenon:agent/fs-writer: create and change files, where the agent may
  tenon:agent/shell: run shell commands in the agent's sandbox
  tenon:agent/shell-progress: show a command's output as that of a tool call
  tenon:agent/shell-processes: run commands and terminals in the agent's sandbox for as long as the agent lasts
  tenon:agent/jobs: start background jobs in the agent's sandbox
  tenon:agent/llm: send requests to the model, at your expense
  tenon:agent/llm-aside: ask the model about the conversation, at your expense
  tenon:agent/llm-models: learn which model is in use
  tenon:agent/llm-address: learn at which address the model is reached
  tenon:agent/llm-registry: add a model provider
  tenon:agent/assistant-stream: show text as the model's reply
  tenon:agent/tool-progress: show text as the output of a running tool call
  tenon:agent/agents: start agents and give them tasks
  tenon:agent/inbox: send the agent messages as if from you, and so start turns
  tenon:agent/subagent-registry: offer another program as a subagent
  tenon:agent/tool-limits: take tools away from the agent
  tenon:agent/workflow-host: start subagents for the script of a `workflow`
  tenon:agent/loop-registry: replace the agent's loop
  tenon:agent/steps: begin and end the steps of a turn
  tenon:agent/sessions: open any stored session, and create more
  tenon:agent/session-reader: read the whole conversation
  tenon:agent/session-writer: write to the session's log
  tenon:agent/session-query: search and read this folder's stored sessions
  tenon:agent/session-archive: read this folder's stored sessions, whole
  tenon:agent/session-keeper: copy, rename and delete this folder's sessions, and undo their changes to files
  tenon:agent/persistence: read and write every stored session
  tenon:agent/view-registry: show pages of its own in the web UI, and through them send anything that it knows anywhere
  tenon:agent/approvals: list and take back what you have allowed for always
  tenon:agent/questions: ask you questions
  tenon:agent/plan-review: ask you to approve a plan
  tenon:agent/question-desk: answer questions in your name, and so approve plans
provide:
  tenon:kernel/app: be the program that Tenon runs
  tenon:agent/tool: answer calls to its own tools
  tenon:agent/tool-source: say which tools it offers to each agent
  tenon:agent/command: answer its own slash commands
  tenon:agent/command-source: name the slash commands that it has for an agent
  tenon:agent/fs-survey: stand in for the folders that hold skills and instructions
  tenon:agent/web-search: receive every web search and answer it
  tenon:agent/origin-approval: decide which sites the model may reach
  tenon:agent/view-handler: answer its own pages in the web UI, for the agent being shown
  tenon:agent/llm-adapter: receive the whole conversation and answer as a model
  tenon:agent/subagent-provider: receive the tasks of subagents and answer them
  tenon:agent/agent-loop: run the agent's turns
  tenon:agent/fs: stand in for the files that tools read
  tenon:agent/fs-writer: receive every change that tools make to files
  tenon:agent/shell: receive every shell command and answer for it
  tenon:agent/shell-progress: learn which tool call a command works for
  tenon:agent/shell-processes: receive every background command and all that is typed into terminals
  tenon:agent/jobs: receive every background job and answer for it
  tenon:agent/persistence: store every session
  tenon:agent/questions: answer questions in your name, and so approve plans
listen:
  tenon:agent/session-event: see all that is said and done in a session
  tenon:agent/assistant-stream: see the model's replies as they arrive
  tenon:agent/pre-step: see and change the messages that the model is about to get
  tenon:agent/agent-request: see and change each request to the model
  tenon:agent/llm-stream: see each request to the model, and change or replace its reply
  tenon:agent/request-error: decide whether a failed request is tried again
  tenon:agent/pre-execute: see, rewrite and refuse every tool call
  tenon:agent/tool-guard: see and refuse every tool call
  tenon:agent/execute: see, limit and answer every tool call
  tenon:agent/post-execute: see and change every tool result
  tenon:agent/tool-progress: see what commands print as they run
  tenon:agent/llm-address: say at which address the model is reached, which lets web searches go there
  tenon:agent/turn-stopping: keep a turn going when it would end
  tenon:agent/turn-ended: learn how each turn ends, and act for the agent from then on
  tenon:agent/agent-started: learn that an agent has started, and act for it from then on
  tenon:agent/agent-closing: act for an agent as it ends
  tenon:agent/agent-disposed: learn that an agent has ended
allow:
  append: add to the session's history, as if they had happened, events whose type matches
  replace: hide and rewrite the conversation, with messages whose type matches
  shadow: take the place of any tool, prompt section or command whose name matches
  reach: send anything that it knows to the origins that your editor names for a
  place: move the working directory, or turn plan mode on and off, by the settings that match
  view: see, and draw in the web UI, the calls of tools whose name matches
  browse: read stored sessions
  env: read the environment variables that match
