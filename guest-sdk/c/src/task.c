// One call into the plugin: what it waits for and the memory it holds.

#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <tenon.h>

typedef struct block {
  struct block *older;
  max_align_t bytes[];
} block;

typedef struct {
  block *newest;
  // Zero until the call first waits.
  bindings_waitable_set_t waiting;
  tenon_step (*then)(void *state);
  void *state;
} task;

static void *zeroed(size_t size) {
  void *memory = calloc(1, size);
  if (!memory) tenon_panic("out of memory for %zu bytes; raise `budget.memory-mb` in the row", size);
  return memory;
}

// The runtime keeps one context slot for each call.
static task *current(void) {
  if (!bindings_context_get_0()) bindings_context_set_0(zeroed(sizeof(task)));
  return bindings_context_get_0();
}

void *tenon_alloc(size_t size) {
  task *self = current();
  block *fresh = zeroed(size > SIZE_MAX - sizeof(block) ? SIZE_MAX : sizeof(block) + size);
  fresh->older = self->newest;
  self->newest = fresh;
  return fresh->bytes;
}

tenon_step tenon_await(bindings_subtask_status_t import, tenon_step (*then)(void *state), void *state) {
  if (BINDINGS_SUBTASK_STATE(import) == BINDINGS_SUBTASK_RETURNED) return then(state);
  task *self = current();
  if (!self->waiting) self->waiting = bindings_waitable_set_new();
  self->then = then;
  self->state = state;
  bindings_waitable_join(BINDINGS_SUBTASK_HANDLE(import), self->waiting);
  return BINDINGS_CALLBACK_CODE_WAIT(self->waiting);
}

tenon_step tenon_resume(const bindings_event_t *event) {
  // The kernel cancels through scopes, so no other event comes.
  assert(event->event == BINDINGS_EVENT_SUBTASK);
  task *self = current();
  if (event->code != BINDINGS_SUBTASK_RETURNED) return BINDINGS_CALLBACK_CODE_WAIT(self->waiting);
  bindings_waitable_join(event->waitable, 0);
  bindings_subtask_drop(event->waitable);
  return self->then(self->state);
}

tenon_step tenon_done(void) {
  task *self = current();
  if (self->waiting) bindings_waitable_set_drop(self->waiting);
  for (block *older, *each = self->newest; each; each = older) {
    older = each->older;
    free(each);
  }
  free(self);
  bindings_context_set_0(NULL);
  return BINDINGS_CALLBACK_CODE_EXIT;
}

void tenon_panic_at(const char *file, int line, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "panicked at %s:%d: ", file, line);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  __builtin_trap();
}

// Replaces the C library's, so that a failed `assert` reads like any other panic.
void __assert_fail(const char *condition, const char *file, int line, const char *function) {
  tenon_panic_at(file, line, "assertion failed in %s: %s", function, condition);
}
