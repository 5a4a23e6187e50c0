// Tools that the tests add to the example `define`.

#include <assert.h>
#include <tenon.h>

static bool signalled;

typedef struct {
  tenon_call *call;
  tenon_kernel_timers_result_void_error_t slept;
} sleeper;

static tenon_step after(tenon_call *call, uint64_t milliseconds, tenon_step (*then)(void *state)) {
  sleeper *self = tenon_alloc(sizeof *self);
  self->call = call;
  return tenon_await(tenon_kernel_timers_sleep(call->scope, milliseconds, &self->slept), then, self);
}

static tenon_step withdraw(tenon_call *call) {
  return tenon_reply(call, tenon_remove_tool("withdraw") ? "withdrawn" : "missing");
}

static tenon_step explode(tenon_call *call) {
  assert(!"the fuse was lit"); // the place
  return tenon_reply(call, "survived");
}

static tenon_step echo(tenon_call *call) {
  const char *text = tenon_json_string(call->arguments, "text");
  return text ? tenon_reply(call, "<%s>", text) : tenon_fail(call, "INVALID_ARGS", "no text");
}

static tenon_step measure(tenon_call *call) {
  const char *board = tenon_json_member(call->arguments, "board");
  double length = 0;
  bool planed = false;
  if (!tenon_json_number(board, "length", &length) || !tenon_json_bool(board, "planed", &planed)) {
    return tenon_fail(call, "INVALID_ARGS", "no board");
  }
  return tenon_reply(call, "%g %s", length, planed ? "planed" : "rough");
}

static tenon_step checked(void *state) {
  tenon_call *call = ((sleeper *)state)->call;
  return signalled ? tenon_reply(call, "woken") : after(call, 1, checked);
}

static tenon_step wait(tenon_call *call) { return after(call, 1, checked); }

static tenon_step due(void *state) {
  signalled = true;
  tenon_log(WARN, "signal %s", "sent");
  return tenon_reply(((sleeper *)state)->call, "sent");
}

static tenon_step signal(tenon_call *call) { return after(call, 5, due); }

static tenon_step trespass(tenon_call *call) {
  tenon_kernel_plugins_list_status_t statuses;
  tenon_error error;
  if (tenon_kernel_plugins_statuses(&statuses, &error)) return tenon_reply(call, "allowed");
  if (error.tag != TENON_KERNEL_TYPES_ERROR_DENIED) return tenon_fail_with(call, &error);
  return tenon_reply(call, "caught: %s", tenon_take(&error.val.denied));
}

#define ADD(function) tenon_add_tool((tenon_tool){#function, #function, "{\"type\":\"object\"}", true, function})

tenon_step add_probes(const char *config) {
  bool refuse = false;
  if (tenon_json_bool(config, "refuse", &refuse) && refuse) {
    return tenon_not_ready(tenon_failed("REFUSED", "told to refuse"));
  }
  ADD(withdraw), ADD(explode), ADD(echo), ADD(measure), ADD(wait), ADD(signal), ADD(trespass);
  return tenon_ready();
}
