- name: explains a term that a result mentions
  steps:
    - call: bash
      arguments: { command: echo cut the tenon }
      contains: "tenon: A tongue of wood that fits a mortise."
