- name: counts votes in the provider
  steps:
    - { call: vote, arguments: { choice: tea }, result: 1 so far }
    - { call: vote, arguments: { choice: tea }, result: 2 so far }
    - { call: totals, result: { tea: 2 } }
