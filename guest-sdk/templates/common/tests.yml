# For `tenon plugin test`. A scripted model makes each call, in a real agent, and checks what comes back.
- name: greets by name
  steps:
    - call: greet
      arguments: { name: Ada }
      result: Hello, Ada!

- name: needs a name
  steps:
    - call: greet
      arguments: {}
      error: name
