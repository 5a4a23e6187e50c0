- name: saves facts
  steps:
    - { call: remember, arguments: { fact: Ada likes tea. }, result: Saved. }
    - { call: remember, arguments: { fact: Bob does not. }, result: Saved. }

- name: opens the next session with them
  sees: ["- Ada likes tea.\n- Bob does not."]
