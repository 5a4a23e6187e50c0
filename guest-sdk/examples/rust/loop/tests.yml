- name: runs tools, then asks for a second look
  files: { a.txt: milk }
  steps:
    - { call: read, arguments: { file_path: a.txt }, contains: milk }
  sees: [Check your work]
