// Three tools that use another plugin's services, those of `acme:glossary`.

#include <string.h>
#include <tenon.h>

typedef struct lesson {
  struct lesson *next;
  char *term;
  acme_glossary_entries_own_entry_t handle;
} lesson;

static lesson *taught;

// What a call keeps while it waits for the service.
typedef struct {
  tenon_call *call;
  const char *term;
  acme_glossary_terms_result_string_error_t meaning;
  acme_glossary_entries_result_own_entry_error_t entry;
} request;

static request *begin(tenon_call *call) {
  request *self = tenon_alloc(sizeof *self);
  *self = (request){.call = call, .term = tenon_json_string(call->arguments, "term")};
  return self;
}

static tenon_step defined(void *state) {
  request *self = state;
  if (self->meaning.is_err) return tenon_fail_with(self->call, &self->meaning.val.err);
  return tenon_reply(self->call, "%s", tenon_take(&self->meaning.val.ok));
}

static tenon_step define(tenon_call *call) {
  request *self = begin(call);
  if (!self->term) return tenon_fail(call, "INVALID_ARGS", "`term` must be text");
  return tenon_await(acme_glossary_terms_define(tenon_view(self->term), &self->meaning), defined, self);
}

static tenon_step added(void *state) {
  request *self = state;
  if (self->entry.is_err) return tenon_fail_with(self->call, &self->entry.val.err);
  lesson *new = malloc(sizeof *new);
  if (!new) tenon_panic("out of memory");
  *new = (lesson){.next = taught, .term = strdup(self->term), .handle = self->entry.val.ok};
  taught = new;
  return tenon_reply(self->call, "Learnt.");
}

static tenon_step teach(tenon_call *call) {
  request *self = begin(call);
  const char *meaning = tenon_json_string(call->arguments, "meaning");
  if (!self->term || !meaning) return tenon_fail(call, "INVALID_ARGS", "`term` and `meaning` must be text");
  return tenon_await(acme_glossary_entries_add(tenon_view(self->term), tenon_view(meaning), &self->entry), added, self);
}

static tenon_step forget(tenon_call *call) {
  const char *term = tenon_json_string(call->arguments, "term");
  if (!term) return tenon_fail(call, "INVALID_ARGS", "`term` must be text");
  for (lesson **link = &taught; *link; link = &(*link)->next) {
    lesson *found = *link;
    if (strcmp(found->term, term) != 0) continue;
    acme_glossary_entries_entry_drop_own(found->handle); // the provider's disposer runs
    *link = found->next;
    free(found->term);
    free(found);
    return tenon_reply(call, "Forgotten.");
  }
  return tenon_fail(call, "NOT_TAUGHT", "`%s` was not taught", term);
}

tenon_step tenon_activate(const char *config) {
  const char *one_term = TENON_JSON({"type": "object", "properties": {"term": {"type": "string"}}, "required": ["term"]});
  tenon_add_tool((tenon_tool){
      .name = "define",
      .description = "Looks a term up in the project's glossary.",
      .parameters = one_term,
      .concurrent = true,
      .run = define,
  });
  tenon_add_tool((tenon_tool){
      .name = "teach",
      .description = "Adds a term to the glossary.",
      .parameters = TENON_JSON({
        "type": "object",
        "properties": {"term": {"type": "string"}, "meaning": {"type": "string"}},
        "required": ["term", "meaning"]
      }),
      .run = teach,
  });
  tenon_add_tool((tenon_tool){
      .name = "forget",
      .description = "Takes back a term that `teach` added.",
      .parameters = one_term,
      .run = forget,
  });
  return tenon_ready();
}
