- name: shouts the task back
  model: parrot/loud
  task: pieces of eight
  answer: PIECES OF EIGHT
