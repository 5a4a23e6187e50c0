# `tenon demo`: scripted replies drive the real loop, tools and sandbox in a scratch project.
bundles: [base]
preset: standard
workspace: scratch
patch:
  - id: llm-deepseek
    disabled: true
  - id: llm-anthropic
    disabled: true
