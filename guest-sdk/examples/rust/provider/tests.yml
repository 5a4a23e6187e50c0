- name: starts with no counters
  steps:
    - { call: totals, result: {} }
