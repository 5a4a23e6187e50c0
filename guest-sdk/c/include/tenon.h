// Write a Tenon plugin in C. `bindings.h` is generated from the plugin's wit/world.wit.
//
// A call into a plugin is a chain of steps, so that the plugin's other calls go on while one waits.
// Every step ends with `return`: of `tenon_await`, or of something that ends the call.

#ifndef TENON_H
#define TENON_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>

#include "bindings.h"

#define TENON_PRINTF(text, rest) __attribute__((format(printf, text, rest)))
#define TENON_RETURNED __attribute__((warn_unused_result))

typedef bindings_callback_code_t tenon_step;
typedef bindings_string_t tenon_string;
typedef tenon_kernel_types_error_t tenon_error;
typedef tenon_kernel_scopes_borrow_scope_t tenon_scope;

// Steps

// Runs `then(state)` once an async import has returned. What the import was given must last until
// then, so take it from `tenon_alloc` and not from the stack.
TENON_RETURNED tenon_step tenon_await(bindings_subtask_status_t import, tenon_step (*then)(void *state),
                                      void *state);

// Ends a call whose result was given to its generated `_return` function.
TENON_RETURNED tenon_step tenon_done(void);

// Begins the definition of an exported function, by its generated name without `exports_`.
#define TENON_EXPORT(function, ...)                                                                   \
  tenon_step exports_##function##_callback(bindings_event_t *event) { return tenon_resume(event); } \
  tenon_step exports_##function(__VA_ARGS__)

tenon_step tenon_resume(const bindings_event_t *event);

// Defines how an exported resource ends, by its generated name without `exports_`. The body that
// follows runs when the holder drops its handle or is unloaded, and frees `self`.
#define TENON_DISPOSE(interface, resource)                                                                 \
  TENON_EXPORT(interface##_static_##resource##_dispose, exports_##interface##_own_##resource##_t handle) { \
    exports_##interface##_##resource##_drop_own(handle);                                                   \
    exports_##interface##_static_##resource##_dispose_return();                                            \
    return tenon_done();                                                                                   \
  }                                                                                                        \
  void exports_##interface##_##resource##_destructor(exports_##interface##_##resource##_t *self)

// An import's result as the export's: the bindings give one WIT type two names.
#define TENON_AS(type, value) (((union { __typeof__(value) from; type to; }){.from = (value)}).to)

// Memory and text. All of it is freed when the current call ends.

// Zeroed, and never NULL.
void *tenon_alloc(size_t size);
char *tenon_format(const char *format, ...) TENON_PRINTF(1, 2);
char *tenon_vformat(const char *format, va_list arguments) TENON_PRINTF(1, 0);
// A copy that ends in NUL.
char *tenon_text(tenon_string string);
// The same, and frees the string: one that an export was given, or that an import returned.
char *tenon_take(tenon_string *string);
// A view, which is not to be freed.
tenon_string tenon_view(const char *text);
// The `failed` case of the kernel's error.
tenon_error tenon_failed(const char *code, const char *format, ...) TENON_PRINTF(2, 3);

// JSON. Each reads one member of an object, and gives NULL or false if there is none of that type.

#define TENON_JSON(...) #__VA_ARGS__

// Also NULL for text that C cannot hold: one with a NUL or half a surrogate pair in it.
char *tenon_json_string(const char *object, const char *key);
bool tenon_json_number(const char *object, const char *key, double *number);
bool tenon_json_bool(const char *object, const char *key, bool *truth);
// The key of the member at `index`, counted from 0, for going through an object.
char *tenon_json_key(const char *object, size_t index);
// The member's own JSON, such as an object to read further.
char *tenon_json_member(const char *object, const char *key);

// Starting

// The plugin defines this. `config` is the row's, as JSON. It ends with one of the next two.
tenon_step tenon_activate(const char *config);
TENON_RETURNED tenon_step tenon_ready(void);
TENON_RETURNED tenon_step tenon_not_ready(tenon_error error);

// Tools

typedef struct {
  const char *name;
  // JSON that fits the tool's `parameters`.
  const char *arguments;
  tenon_scope scope;
} tenon_call;

typedef struct {
  const char *name;
  const char *description;
  // A JSON Schema whose type is `object`.
  const char *parameters;
  // Calls may overlap with those of other such tools.
  bool concurrent;
  // Ends with `tenon_reply`, `tenon_fail` or `tenon_fail_with`.
  tenon_step (*run)(tenon_call *call);
} tenon_tool;

// For `tenon_activate`. The tool is offered from `tenon_ready` until the plugin ends.
#ifndef TENON_TOOLS
__attribute__((unavailable("a tool needs two lines in wit/world.wit: "
                           "`import tenon:agent/tool-registry@0.1.0;` and `export tenon:agent/tool@0.1.0;`")))
#endif
void tenon_add_tool(tenon_tool tool);
// Withdraws an offered tool. False if there is none of that name.
bool tenon_remove_tool(const char *name);

// The text must be UTF-8.
TENON_RETURNED tenon_step tenon_reply(tenon_call *call, const char *format, ...) TENON_PRINTF(2, 3);
// The model reads the message, so it should say what to try next.
TENON_RETURNED tenon_step tenon_fail(tenon_call *call, const char *code, const char *format, ...) TENON_PRINTF(3, 4);
// Passes on the error of an import, and frees it.
TENON_RETURNED tenon_step tenon_fail_with(tenon_call *call, tenon_error *error);

// Writes to `TENON_LOG` under the plugin's id. The level is ERROR, WARN, INFO or DEBUG.
#define tenon_log(level, ...) \
  tenon_kernel_log_write(TENON_KERNEL_LOG_LEVEL_##level, (tenon_string[]){tenon_view(tenon_format(__VA_ARGS__))})

// Giving up. The call fails with the text and its place, as for `assert`, and the plugin restarts.

#define tenon_panic(...) tenon_panic_at(__FILE__, __LINE__, __VA_ARGS__)
#define abort() tenon_panic("abort() was called")

_Noreturn void tenon_panic_at(const char *file, int line, const char *format, ...) TENON_PRINTF(3, 4);

#endif
