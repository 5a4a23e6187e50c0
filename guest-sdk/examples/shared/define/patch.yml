# The services come from the example `glossary` in C or Python. Make and build it beside this folder.
- insert:
    - id: glossary
      name: ../glossary/plugin.wasm
      grants:
        provide: [acme:glossary/terms, acme:glossary/entries]
        import: [tenon:agent/post-execute]
        listen: [tenon:agent/post-execute]
    - id: "{{name}}"
      name: ./plugin.wasm
      grants:
        import: [acme:glossary/terms, acme:glossary/entries]
