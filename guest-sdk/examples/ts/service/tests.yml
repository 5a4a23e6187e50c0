- name: runs nothing
  steps:
    - { call: bash, arguments: { command: touch made }, contains: "would run: touch made" }
    - { call: read, arguments: { file_path: made }, error: made }
