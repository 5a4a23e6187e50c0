- insert:
    - id: "{{name}}"
      name: ./plugin.wasm
      config:
        terms: { tenon: A tongue of wood that fits a mortise. }
      grants:
        provide: [acme:glossary/terms, acme:glossary/entries]
        import: [tenon:agent/post-execute]
        listen: [tenon:agent/post-execute]
