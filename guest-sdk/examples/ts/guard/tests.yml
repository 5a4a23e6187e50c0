- name: refuses a lock file, and no other
  steps:
    - call: write
      arguments: { file_path: Cargo.lock, content: x }
      error: Cargo.lock is generated
    - call: write
      arguments: { file_path: Cargo.toml, content: x }
