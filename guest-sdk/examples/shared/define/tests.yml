- name: knows a term from when it is taught until it is forgotten
  steps:
    - call: teach
      arguments: { term: kerf, meaning: The slot that a saw leaves. }
      result: Learnt.
    - call: define
      arguments: { term: kerf }
      result: The slot that a saw leaves.
    - call: forget
      arguments: { term: kerf }
      result: Forgotten.
    - call: define
      arguments: { term: kerf }
      error: the glossary has no `kerf`
