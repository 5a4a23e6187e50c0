# Subcommands. Each stands for a profile, whose app parses the remaining arguments.
run:
  profile: headless
  about: Do one task, with no questions
web:
  profile: web
  about: Work with agents in a browser
demo:
  profile: demo
  about: Watch scripted model replies fix a bug with the real tools; needs no key or network
session:
  profile: session
  about: List, search, show, fork, verify, export, import and delete sessions
session replay:
  profile: replay
  about: Play a stored session through the real loop; needs no key
acp:
  profile: acp
  about: Serve an editor, by the Agent Client Protocol
sdk:
  profile: sdk
  about: Serve a program, by DeepSeek Harness's JSON-RPC
