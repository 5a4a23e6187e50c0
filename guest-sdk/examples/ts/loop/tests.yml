- name: runs a tool, and takes its result back to the model
  files: { a.txt: milk }
  steps:
    - { call: read, arguments: { file_path: a.txt }, contains: milk }
