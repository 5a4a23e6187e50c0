# Mounts the plugin for `tenon plugin test`, `tenon plugin dev` and `tenon run --patch`.
# A plugin may add its own tools and prompt sections. For more, give this row `grants`.
- insert:
    - id: "{{name}}"
      name: ./plugin.wasm
