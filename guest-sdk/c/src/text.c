// Between C's strings and the component model's.

#include <stdio.h>
#include <string.h>
#include <tenon.h>

char *tenon_vformat(const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  int length = vsnprintf(NULL, 0, format, arguments);
  if (length < 0) tenon_panic("cannot format \"%s\"", format);
  char *text = tenon_alloc((size_t)length + 1);
  vsnprintf(text, (size_t)length + 1, format, again);
  va_end(again);
  return text;
}

char *tenon_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = tenon_vformat(format, arguments);
  va_end(arguments);
  return text;
}

char *tenon_text(tenon_string string) {
  return memcpy(tenon_alloc(string.len + 1), string.ptr, string.len);
}

char *tenon_take(tenon_string *string) {
  char *text = tenon_text(*string);
  bindings_string_free(string);
  return text;
}

tenon_string tenon_view(const char *text) {
  return (tenon_string){.ptr = (uint8_t *)text, .len = strlen(text)};
}

tenon_error tenon_failed(const char *code, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *message = tenon_vformat(format, arguments);
  va_end(arguments);
  return (tenon_error){
      .tag = TENON_KERNEL_TYPES_ERROR_FAILED,
      .val.failed = {.code = tenon_view(code), .message = tenon_view(message)},
  };
}
