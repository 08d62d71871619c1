// Numbers and strings.
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tool/frontend/lowering.h"

static long double floating_value(Lowering *lowering, const Node *node, const Type *type) {
  if (type == &type_long_double) { // Libclang would round it to a double.
    return strtold(first_token(lowering->arena, node->cursor), NULL);
  }
  CXEvalResult result = clang_Cursor_Evaluate(node->cursor);
  double real = result ? clang_EvalResult_getAsDouble(result) : 0;
  clang_EvalResult_dispose(result);
  // Clang makes such a literal a float, but forgets to where another conversion follows.
  return source_flags_at(lowering->frontend, node->cursor)->has_single_constants ? (float)real
                                                                                 : real;
}

Operand lower_number(Lowering *lowering, Node *node) {
  const Type *type = type_of(lowering, node);
  Operand number = zero_of(lowering, type);
  int64_t integer;
  if (type->kind == TYPE_COMPLEX) {
    number.imaginary = lower_number(lowering, CHILD(node, 0)).value;
  } else if (type->kind == TYPE_FLOAT) {
    number.value = constant_float(lowering->module, type, floating_value(lowering, node, type));
  } else if (type->kind != TYPE_RECORD && evaluate_integer(node, &integer)) {
    number.value = constant_integer(lowering->module, type, integer);
  }
  return number;
}

static uint32_t read_digits(const char **text, int base, int most) {
  uint32_t number = 0;
  for (; most && isxdigit((unsigned char)**text); most--, ++*text) {
    number = number * (uint32_t)base +
             (uint32_t)(**text <= '9' ? **text - '0' : tolower(**text) - 'a' + 10);
  }
  return number;
}

// Reads one character of a literal as Clang prints it.
static uint32_t read_character(const char **text) {
  char first = *(*text)++;
  if (first != '\\') {
    return (unsigned char)first;
  }
  if (isdigit((unsigned char)**text)) {
    return read_digits(text, 8, 3);
  }
  char letter = *(*text)++;
  if (strchr("xuU", letter)) {
    return read_digits(text, 16, letter == 'u' ? 4 : 8);
  }
  static const char letters[] = "abfnrtv";
  const char *known = strchr(letters, letter);
  return (unsigned char)(known ? "\a\b\f\n\r\t\v"[known - letters] : letter);
}

ValueList string_characters(Lowering *lowering, const Node *node) {
  const Type *type = type_of(lowering, node)->element;
  const char *text = spelling_of(lowering->arena, node->cursor);
  ValueList characters = {0};
  for (text += strcspn(text, "\""); *text;) {
    if (*text == '"') {
      text++;
      continue;
    }
    uint32_t code = read_character(&text);
    if (type->size == 2 && code > 0xFFFF) { // A UTF-16 surrogate pair.
      APPEND(lowering->arena, characters,
             constant_integer(lowering->module, type, 0xD7C0 + (code >> 10)));
      code = 0xDC00 + (code & 0x3FF);
    }
    APPEND(lowering->arena, characters, constant_integer(lowering->module, type, code));
  }
  return characters;
}

static Global *create_string(Lowering *lowering, const Node *node) {
  ValueList characters = string_characters(lowering, node);
  const Type *element = type_of(lowering, node)->element;
  Global *global =
      unnamed_global(lowering, type_array(&lowering->module->types, element, characters.count + 1));
  global->is_read_only = global->address.is_kept = true;
  char *bytes =
      element == &type_char ? arena_allocate(lowering->arena, characters.count + 1) : NULL;
  global->string = bytes;
  EACH (index, characters) {
    if (bytes) {
      bytes[index] = (char)characters.items[index]->integer;
    } else {
      APPEND(lowering->arena, global->initializers,
             ((Initializer){index * element->size, characters.items[index], 0}));
    }
  }
  return global;
}

Place string_place(Lowering *lowering, Node *node) {
  Frontend *frontend = lowering->frontend;
  const void *key = name_key(&frontend->keys, spelling_of(lowering->arena, node->cursor));
  if (!map_has(&frontend->strings, key)) {
    map_put(&frontend->strings, key, create_string(lowering, node));
  }
  Global *global = map_get(&frontend->strings, key);
  return (Place){.type = global->type, .address = constant_global(lowering->module, global)};
}
