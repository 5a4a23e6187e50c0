// Registers the plugin's tools and routes calls to them.

#include <string.h>

#include "internal.h"

#ifdef TENON_TOOLS

typedef exports_tenon_agent_tool_result_output_error_t outcome;

typedef struct entry {
  struct entry *older;
  char *name;
  tenon_step (*run)(tenon_call *call);
  // Its texts last only as long as the activation.
  tenon_agent_tool_types_definition_t definition;
  tenon_agent_tool_registry_result_own_registration_error_t registration;
} entry;

static entry *newest;
static bool offering;

void tenon_add_tool(tenon_tool tool) {
  if (!tool.name || !tool.description || !tool.parameters || !tool.run) {
    tenon_panic("a tool needs .name, .description, .parameters and .run");
  }
  if (offering) tenon_panic("the tool `%s` comes too late; add it before `tenon_ready`", tool.name);
  entry *added = malloc(sizeof *added);
  char *name = strdup(tool.name);
  if (!added || !name) tenon_panic("out of memory");
  tenon_agent_types_tool_schema_t schema = {
      .name = tenon_view(name),
      .description = tenon_view(tenon_format("%s", tool.description)),
      .parameters = tenon_view(tenon_format("%s", tool.parameters)),
  };
  *added = (entry){.older = newest, .name = name, .run = tool.run, .definition = {schema, tool.concurrent}};
  newest = added;
}

bool tenon_remove_tool(const char *name) {
  for (entry **link = &newest; *link; link = &(*link)->older) {
    entry *tool = *link;
    if (strcmp(tool->name, name) != 0) continue;
    if (offering) tenon_agent_tool_registry_registration_drop_own(tool->registration.val.ok);
    *link = tool->older;
    free(tool->name);
    free(tool);
    return true;
  }
  return false;
}

static tenon_step register_from(entry *tool);

static tenon_step registered(void *state) {
  entry *tool = state;
  return tool->registration.is_err ? tenon_not_ready(tool->registration.val.err) : register_from(tool->older);
}

static tenon_step register_from(entry *tool) {
  offering = !tool;
  if (offering) return tenon_activated();
  return tenon_await(tenon_agent_tool_registry_register(&tool->definition, &tool->registration), registered, tool);
}

tenon_step tenon_register_tools(void) { return register_from(newest); }

TENON_EXPORT(tenon_agent_tool_run, tenon_kernel_plugins_borrow_plugin_t owner, tenon_scope scope,
             tenon_agent_types_tool_call_t *given) {
  tenon_kernel_plugins_plugin_drop_borrow(owner);
  tenon_call *call = tenon_alloc(sizeof *call);
  *call = (tenon_call){.name = tenon_text(given->name), .arguments = tenon_text(given->arguments), .scope = scope};
  tenon_agent_types_tool_call_free(given);
  for (entry *tool = newest; tool; tool = tool->older) {
    if (strcmp(tool->name, call->name) == 0) return tool->run(call);
  }
  return tenon_fail(call, "UNKNOWN_TOOL", "this plugin has no tool `%s`", call->name);
}

static void answer(tenon_call *call, outcome result) {
  tenon_kernel_scopes_scope_drop_borrow(call->scope);
  exports_tenon_agent_tool_run_return(result);
}

tenon_step tenon_reply(tenon_call *call, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tenon_string text = tenon_view(tenon_vformat(format, arguments));
  va_end(arguments);
  tenon_agent_types_block_t block = {.tag = TENON_AGENT_TYPES_BLOCK_TEXT, .val.text = text};
  answer(call, (outcome){.val.ok.content = {.ptr = &block, .len = 1}});
  return tenon_done();
}

tenon_step tenon_fail(tenon_call *call, const char *code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  tenon_error error = tenon_failed(code, "%s", tenon_vformat(format, arguments));
  va_end(arguments);
  answer(call, (outcome){.is_err = true, .val.err = error});
  return tenon_done();
}

tenon_step tenon_fail_with(tenon_call *call, tenon_error *error) {
  answer(call, (outcome){.is_err = true, .val.err = *error});
  tenon_kernel_types_error_free(error);
  return tenon_done();
}

#endif
