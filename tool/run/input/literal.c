#include "tool/run/input/literal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tool/driver/text.h"

enum { DEEPEST_LIST = 32 };

bool number_parse(const char *text, Literal *number) {
  *number = (Literal){.kind = LITERAL_NUMBER};
  if (text_equals(text, "true") || text_equals(text, "false")) {
    number->exact = number->real = text[0] == 't';
    return true;
  }
  char *end = NULL;
  number->real = strtod(text, &end);
  number->exact = strtold(text, NULL);
  bool has_overflowed = isinf(number->real) && strpbrk(text, "0123456789");
  return end != text && !has_overflowed && (*end == '\0' || text_equals(end, "f"));
}

static const char *unquoted(Arena *arena, const char *text) {
  size_t size = strlen(text);
  bool is_quoted = size >= 2 && text[0] == '"' && text[size - 1] == '"';
  return is_quoted ? arena_format(arena, "%.*s", (int)size - 2, text + 1) : NULL;
}

static const char *parse_name(Arena *arena, const char *text, Literal *literal) {
  size_t size = strcspn(text, "+");
  Literal offset = {0};
  const char *name = member_path(arena, text, size);
  bool has_offset = text[size] && number_parse(text + size + 1, &offset) && offset.real >= 0 &&
                    offset.real == floor(offset.real);
  if (!name || (text[size] && !has_offset)) {
    return arena_format(arena, "'%s' is not a number, a {list}, a \"string\", a name or an @file",
                        text);
  }
  *literal = (Literal){.kind = LITERAL_NAME, .text = name, .exact = offset.exact};
  return NULL;
}

static const char *parse_file(Arena *arena, const char *name, Literal *literal) {
  const char *path = unquoted(arena, name);
  *literal = (Literal){.kind = LITERAL_FILE, .text = path ? path : name};
  return *literal->text ? NULL : "a file's name must follow the @";
}

static const char *parse_rows(Arena *arena, const char *text, Literal *literal) {
  const char *inside = strchr(text, '(') + 1;
  size_t size = strlen(inside);
  const char *file =
      size > 0 && inside[size - 1] == ')' ? text_trimmed(arena, inside, size - 1) : "";
  if (*file != '@') {
    return "rows takes one file, as in rows(@data.csv)";
  }
  const char *problem = parse_file(arena, file + 1, literal);
  literal->counts_rows = true;
  return problem;
}

static const char *parse_value(Arena *arena, const char *text, Literal *literal, int depth);

static const char *parse_list(Arena *arena, const char *text, Literal *literal, int depth) {
  char closing = text[0] == '{' ? '}' : ']';
  if (text[strlen(text) - 1] != closing || depth >= DEEPEST_LIST) {
    return depth >= DEEPEST_LIST ? "its lists nest too deeply"
                                 : arena_format(arena, "its list does not end with '%c'", closing);
  }
  *literal = (Literal){.kind = LITERAL_LIST};
  StringList items = text_split(arena, text_trimmed(arena, text + 1, strlen(text) - 2));
  items.count -= *items.items[items.count - 1] == '\0'; // As in C, a comma may end it.
  EACH (index, items) {
    Literal item;
    const char *problem = parse_value(arena, items.items[index], &item, depth + 1);
    if (problem) {
      return problem;
    }
    if (item.kind == LITERAL_NAME || item.kind == LITERAL_FILE) {
      return arena_format(arena, "'%s' in its list is not a number", items.items[index]);
    }
    APPEND(arena, literal->list, item);
  }
  return NULL;
}

static const char *parse_value(Arena *arena, const char *text, Literal *literal, int depth) {
  if (*text == '\0') {
    return "a value is missing";
  }
  if (*text == '{' || *text == '[') {
    return parse_list(arena, text, literal, depth);
  }
  if (*text == '@') {
    return parse_file(arena, text + 1, literal);
  }
  if (starts_with(text, "rows(")) {
    return parse_rows(arena, text, literal);
  }
  if (unquoted(arena, text)) {
    *literal = (Literal){.kind = LITERAL_STRING, .text = unquoted(arena, text)};
  } else if (text_equals(text, "null") || text_equals(text, "NULL")) {
    *literal = (Literal){.kind = LITERAL_NULL};
  } else if (!number_parse(text, literal)) {
    return parse_name(arena, text, literal);
  }
  return NULL;
}

const char *literal_parse(Arena *arena, const char *text, Literal *literal) {
  return parse_value(arena, text, literal, 0);
}

const Assignment *assignment_find(AssignmentList assignments, const char *path) {
  EACH (index, assignments) {
    if (text_equals(assignments.items[index].path, path)) {
      return &assignments.items[index];
    }
  }
  return NULL;
}

static bool parse_assignment(Arena *arena, const char *text, AssignmentList *assignments,
                             Diagnostics *diagnostics) {
  size_t size = strcspn(text, "=");
  Assignment assignment = {.path = member_path(arena, text, size)};
  if (!assignment.path || text[size] != '=') {
    report_error(diagnostics, 0, (Location){0},
                 "--at takes NAME=VALUE, as in 'n=3, x={1,2,3}', not '%.60s'", text);
    return false;
  }
  const char *value = text + size + 1;
  const char *problem =
      assignment_find(*assignments, assignment.path)
          ? "it is given twice"
          : literal_parse(arena, text_trimmed(arena, value, strlen(value)), &assignment.value);
  if (problem) {
    report_error(diagnostics, 0, (Location){0}, "--at cannot set '%s': %s", assignment.path,
                 problem);
    return false;
  }
  APPEND(arena, *assignments, assignment);
  return true;
}

bool assignments_parse(Arena *arena, const char *text, AssignmentList *assignments,
                       Diagnostics *diagnostics) {
  StringList pieces = text_split(arena, text);
  EACH (index, pieces) {
    if (*pieces.items[index] &&
        !parse_assignment(arena, pieces.items[index], assignments, diagnostics)) {
      return false;
    }
  }
  return true;
}
