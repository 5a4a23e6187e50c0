// Reads members of a JSON object. It does not validate, but never reads past the end of bad input.

#include <string.h>
#include <tenon.h>

static const char *skip_space(const char *at) { return at + strspn(at, " \t\r\n"); }

// From an opening quote to just after the closing one, or to the end of the text.
static const char *skip_string(const char *at) {
  for (at++; *at && *at != '"'; at++) {
    if (*at == '\\' && at[1]) at++;
  }
  return *at ? at + 1 : at;
}

static const char *skip_value(const char *at) {
  size_t depth = 0;
  while (*at && (depth || !strchr(",]} \t\r\n", *at))) {
    if (*at == '{' || *at == '[') depth++;
    if (*at == '}' || *at == ']') depth--;
    at = *at == '"' ? skip_string(at) : at + 1;
  }
  return at;
}

// The code unit of a `\uXXXX`, or 0.
static uint32_t code_unit(const char *at) {
  if (strncmp(at, "\\u", 2) != 0 || strspn(at + 2, "0123456789abcdefABCDEF") < 4) return 0;
  return strtoul((char[]){at[2], at[3], at[4], at[5], 0}, NULL, 16);
}

static char *put_utf8(char *out, uint32_t point) {
  static const uint8_t LEADS[] = {0x00, 0xC0, 0xE0, 0xF0};
  int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
  *out++ = (char)(LEADS[following] | point >> 6 * following);
  while (following--) *out++ = (char)(0x80 | (point >> 6 * following & 0x3F));
  return out;
}

// Reads the escape at `*at` and moves past it. Gives its code point, or 0.
static uint32_t read_escape(const char **at) {
  static const char WRITTEN[] = "\"\\/bfnrt", MEANT[] = "\"\\/\b\f\n\r\t";
  const char *simple = memchr(WRITTEN, (*at)[1], sizeof WRITTEN - 1);
  if (simple) {
    *at += 2;
    return (uint32_t)MEANT[simple - WRITTEN];
  }
  uint32_t high = code_unit(*at);
  if (!high) return 0;
  *at += 6;
  if ((high & 0xF800) != 0xD800) return high;
  uint32_t low = code_unit(*at);
  if ((high & 0xFC00) != 0xD800 || (low & 0xFC00) != 0xDC00) return 0;
  *at += 6;
  return 0x10000 + ((high & 0x3FF) << 10) + (low & 0x3FF);
}

static char *read_string(const char *at) {
  if (!at || *at != '"') return NULL;
  char *text = tenon_alloc((size_t)(skip_string(at) - at)), *out = text;
  for (at++; *at != '"';) {
    if (!*at) return NULL;
    if (*at != '\\') {
      *out++ = *at++;
      continue;
    }
    uint32_t point = read_escape(&at);
    if (!point) return NULL;
    out = put_utf8(out, point);
  }
  return text;
}

typedef struct {
  // At its opening quote.
  const char *key;
  // NULL before the first member.
  const char *value;
} member;

// Moves to the next member of `object`, if there is one.
static bool advance(const char *object, member *current) {
  const char *at = skip_space(current->value ? skip_value(current->value) : object ? object : "");
  if (*at != (current->value ? ',' : '{')) return false;
  const char *key = skip_space(at + 1);
  if (*key != '"') return false;
  at = skip_space(skip_string(key));
  if (*at != ':') return false;
  *current = (member){.key = key, .value = skip_space(at + 1)};
  return true;
}

// Only a key with an escape in it is copied.
static bool is_named(member candidate, const char *key) {
  size_t length = strcspn(candidate.key + 1, "\"\\");
  if (candidate.key[1 + length] == '"') return strlen(key) == length && memcmp(candidate.key + 1, key, length) == 0;
  const char *decoded = read_string(candidate.key);
  return decoded && strcmp(decoded, key) == 0;
}

// Where the member's value starts. Of two with one key it takes the last, as the schema check did.
static const char *find(const char *object, const char *key) {
  const char *found = NULL;
  for (member each = {0}; advance(object, &each);) {
    if (is_named(each, key)) found = each.value;
  }
  return found;
}

char *tenon_json_key(const char *object, size_t index) {
  for (member each = {0}; advance(object, &each);) {
    if (index-- == 0) return read_string(each.key);
  }
  return NULL;
}

char *tenon_json_string(const char *object, const char *key) { return read_string(find(object, key)); }

bool tenon_json_number(const char *object, const char *key, double *number) {
  const char *at = find(object, key);
  if (!at || !strspn(at, "-0123456789")) return false;
  *number = strtod(at, NULL);
  return true;
}

bool tenon_json_bool(const char *object, const char *key, bool *truth) {
  const char *at = find(object, key);
  if (!at || (strncmp(at, "true", 4) != 0 && strncmp(at, "false", 5) != 0)) return false;
  *truth = *at == 't';
  return true;
}

char *tenon_json_member(const char *object, const char *key) {
  const char *at = find(object, key);
  return at ? tenon_text((tenon_string){.ptr = (uint8_t *)at, .len = (size_t)(skip_value(at) - at)}) : NULL;
}
