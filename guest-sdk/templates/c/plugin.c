// The plugin {{name}}.

#include <tenon.h>

static tenon_step greet(tenon_call *call) {
  const char *name = tenon_json_string(call->arguments, "name");
  if (!name) return tenon_fail(call, "INVALID_ARGS", "`name` must be text");
  return tenon_reply(call, "Hello, %s!", name);
}

tenon_step tenon_activate(const char *config) {
  tenon_add_tool((tenon_tool){
      .name = "greet",
      .description = "Greets someone by name.",
      .parameters = TENON_JSON({
        "type": "object",
        "properties": {"name": {"type": "string", "description": "Whom to greet."}},
        "required": ["name"]
      }),
      .concurrent = true,
      .run = greet,
  });
  return tenon_ready();
}
