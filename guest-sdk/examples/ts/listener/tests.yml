- name: hides a key, and nothing else
  files: { notes.txt: "the key is sk-12345678, they say" }
  steps:
    - { call: read, arguments: { file_path: notes.txt }, contains: "the key is [hidden], they say" }
