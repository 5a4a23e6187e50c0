// Provides the services of `acme:glossary`, and explains the terms that a tool's result mentions.

#include <string.h>
#include <tenon.h>

typedef struct exports_acme_glossary_entries_entry_t {
  struct exports_acme_glossary_entries_entry_t *next;
  char *term, *meaning;
} entry;

static entry *entries;

// The link that points to the term's entry, or else the one that ends the list.
static entry **find(const char *term) {
  entry **link = &entries;
  while (*link && strcmp((*link)->term, term) != 0) link = &(*link)->next;
  return link;
}

// NULL if the term is taken.
static entry *insert(const char *term, const char *meaning) {
  entry **link = find(term);
  if (*link) return NULL;
  *link = malloc(sizeof(entry));
  if (!*link) tenon_panic("out of memory");
  **link = (entry){.term = strdup(term), .meaning = strdup(meaning)};
  return *link;
}

tenon_step tenon_activate(const char *config) {
  const char *terms = tenon_json_member(config, "terms"), *term;
  for (size_t index = 0; (term = tenon_json_key(terms, index)); index++) {
    const char *meaning = tenon_json_string(terms, term);
    if (!meaning) return tenon_not_ready(tenon_failed("INVALID_CONFIG", "the meaning of `%s` must be text", term));
    insert(term, meaning);
  }
  return tenon_ready();
}

// The services

TENON_EXPORT(acme_glossary_entries_add, tenon_string *given_term, tenon_string *given_meaning) {
  const char *term = tenon_take(given_term);
  entry *added = insert(term, tenon_take(given_meaning));
  exports_acme_glossary_entries_result_own_entry_error_t result = {.is_err = !added};
  if (added) {
    result.val.ok = exports_acme_glossary_entries_entry_new(added);
  } else {
    result.val.err = tenon_failed("DUPLICATE_TERM", "the glossary has `%s` already", term);
  }
  exports_acme_glossary_entries_add_return(result);
  return tenon_done();
}

TENON_EXPORT(acme_glossary_terms_define, tenon_string *given) {
  const char *term = tenon_take(given);
  const entry *found = *find(term);
  exports_acme_glossary_terms_result_string_error_t result = {.is_err = !found};
  if (found) {
    result.val.ok = tenon_view(found->meaning);
  } else {
    result.val.err = tenon_failed("UNKNOWN_TERM", "the glossary has no `%s`", term);
  }
  exports_acme_glossary_terms_define_return(result);
  return tenon_done();
}

TENON_DISPOSE(acme_glossary_entries, entry) {
  *find(self->term) = self->next;
  free(self->term);
  free(self->meaning);
  free(self);
}

// The listener

typedef struct {
  tenon_agent_post_execute_review_args_t given;
  tenon_agent_post_execute_result_output_error_t result;
} review;

static void explain(tenon_agent_tool_types_list_block_t *blocks) {
  size_t original = blocks->len;
  for (const entry *each = entries; each; each = each->next) {
    bool mentioned = false;
    for (const tenon_agent_types_block_t *block = blocks->ptr; block < blocks->ptr + original; block++) {
      mentioned |= block->tag == TENON_AGENT_TYPES_BLOCK_TEXT && strstr(tenon_text(block->val.text), each->term);
    }
    if (!mentioned) continue;
    blocks->ptr = realloc(blocks->ptr, (blocks->len + 1) * sizeof *blocks->ptr);
    if (!blocks->ptr) tenon_panic("out of memory");
    tenon_agent_types_block_t *added = &blocks->ptr[blocks->len++];
    added->tag = TENON_AGENT_TYPES_BLOCK_TEXT;
    bindings_string_dup(&added->val.text, tenon_format("%s: %s", each->term, each->meaning));
  }
}

static tenon_step reviewed(void *state) {
  review *self = state;
  if (!self->result.is_err) explain(&self->result.val.ok.content);

  // A borrowed handle goes before the return, and everything else after it.
  tenon_kernel_scopes_scope_drop_borrow(self->given.scope);
  exports_tenon_agent_post_execute_review_return(
      TENON_AS(exports_tenon_agent_post_execute_result_output_error_t, self->result));
  tenon_agent_post_execute_result_output_error_free(&self->result);
  tenon_agent_types_tool_call_free(&self->given.call);
  tenon_agent_tool_types_output_free(&self->given.output);
  return tenon_done();
}

TENON_EXPORT(tenon_agent_post_execute_review, tenon_scope scope, tenon_agent_types_tool_call_t *call,
             tenon_agent_tool_types_output_t *output) {
  review *self = tenon_alloc(sizeof *self);
  self->given = (tenon_agent_post_execute_review_args_t){scope, *call, *output};
  // The import is the waterfall's `next`.
  return tenon_await(tenon_agent_post_execute_review(&self->given, &self->result), reviewed, self);
}
