- name: blanks out a word in what is read
  files: { door.txt: the password is swordfish }
  steps:
    - call: read
      arguments: { file_path: door.txt }
      contains: the password is [redacted]
