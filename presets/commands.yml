# Subcommands. Each stands for a profile, whose app parses the remaining arguments.
run:
  profile: headless
  about: Do one task, with no questions
demo:
  profile: demo
  about: Watch scripted model replies fix a bug with the real tools; needs no key or network
