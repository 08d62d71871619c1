#include "tool/emit/support.h"

#include <string.h>

#include "diagnostics/embedded.h"
#include "tool/emit/names.h"

extern const EmbeddedFile support_files[];

typedef struct {
  bool uses_context;
} Piece;

static const Type *const scalars[] = {
    &type_bool,       &type_char,      &type_signed_char,     &type_unsigned_char,
    &type_short,      &type_int,       &type_unsigned_short,  &type_unsigned,
    &type_long,       &type_long_long, &type_unsigned_long,   &type_unsigned_long_long,
    &type_int128,     &type_float,     &type_unsigned_int128, &type_double,
    &type_long_double};
static const char *const scalar_tags[] = {
    "bool",  "char",  "schar",  "uchar",  "short", "int",     "ushort", "uint",   "long",
    "llong", "ulong", "ullong", "int128", "float", "uint128", "double", "ldouble"};
enum { SCALAR_COUNT = sizeof scalars / sizeof *scalars };

const char *type_tag(Arena *arena, const Type *type) {
  if (type->kind == TYPE_LANES) {
    const char *width = type->is_wide ? "wide_" : "";
    return type->element == &type_bool
               ? arena_format(arena, "%smask", width)
               : arena_format(arena, "%s%ss", width, type_tag(arena, type->element));
  }
  for (size_t index = 0; index < SCALAR_COUNT; index++) {
    if (scalars[index] == type) {
      return scalar_tags[index];
    }
  }
  return "pointer";
}

static const Type *tagged_type(Support *support, const char *tag) {
  if (!strcmp(tag, "pointer")) {
    return type_pointer(support->types, &type_void);
  }
  bool is_wide = starts_with(tag, "wide_");
  tag += is_wide ? strlen("wide_") : 0;
  if (!strcmp(tag, "mask")) {
    return type_lanes(support->types, &type_bool, is_wide);
  }
  for (size_t index = 0; index < SCALAR_COUNT; index++) {
    const char *rest =
        starts_with(tag, scalar_tags[index]) ? tag + strlen(scalar_tags[index]) : "?";
    if (!*rest || !strcmp(rest, "s")) {
      return *rest ? type_lanes(support->types, scalars[index], is_wide) : scalars[index];
    }
  }
  return NULL;
}

static const char *file_text(const char *stem) {
  size_t length = strlen(stem);
  for (const EmbeddedFile *file = support_files; file->name; file++) {
    if (!strncmp(file->name, stem, length) && !strcmp(file->name + length, ".c")) {
      return file->text;
    }
  }
  return NULL;
}

static const char *replaced(Arena *arena, const char *text, const char *word, const char *by) {
  Text result = {.arena = arena};
  for (const char *at = strstr(text, word); at; at = strstr(text, word)) {
    text_add_bytes(&result, text, (size_t)(at - text));
    text_add(&result, by);
    text = at + strlen(word);
  }
  text_add(&result, text);
  return text_string(&result);
}

static const Type *signed_of_size(size_t size) {
  return size == 8   ? &type_long
         : size == 4 ? &type_int
         : size == 2 ? &type_short
                     : &type_signed_char;
}

static const char *fill_lanes(Support *support, const char *text, const Type *type) {
  Arena *arena = support->strings.arena;
  const Type *element = type->element;
  element = element != &type_bool ? element : type->is_wide ? &type_int : &type_long;
  const Type *bits = type_lanes(support->types, signed_of_size(element->size), type->is_wide);
  const Type *mask = type_lanes(support->types, &type_bool, type->is_wide);
  const char *count = type->is_wide ? "GAD_WIDE_LANES" : "GAD_LANES";
  text = replaced(arena, text, "VECTOR", type_tag(arena, type));
  text = replaced(arena, text, "BITS", type_tag(arena, bits));
  text = replaced(arena, text, "MASK", type_tag(arena, mask));
  text = replaced(arena, text, "COUNT", count);
  text = replaced(arena, text, "EACH_OF", type->is_wide ? "GAD_EACH_WIDE_LANE" : "GAD_EACH_LANE");
  text = replaced(arena, text, "SIZE_OF_ELEMENT", arena_format(arena, "%zu", element->size));
  text = replaced(arena, text, "PACKED", element == &type_float ? "ps" : "pd");
  return replaced(arena, text, "ELEMENT", element->name);
}

static const char *fill(Support *support, const char *text, const char *name, const Type *type) {
  Arena *arena = support->strings.arena;
  const Type *scalar = type_scalar(type);
  const char *suffix = scalar == &type_float ? "f" : scalar == &type_long_double ? "l" : "";
  text = replaced(arena, text, "FUNCTION", name);
  text = replaced(arena, text, "SUFFIX", suffix);
  text = replaced(arena, text, "SCALAR", type_tag(arena, scalar));
  if (type->kind == TYPE_LANES) {
    text = fill_lanes(support, text, type);
  }
  const char *spelling = type->kind == TYPE_LANES
                             ? arena_format(arena, "gad_%s", type_tag(arena, type))
                         : type->name ? type->name
                                      : "gad_pointer";
  text = replaced(arena, text, "_TYPE", arena_format(arena, "_%s", type_tag(arena, type)));
  return replaced(arena, text, "TYPE", spelling);
}

// The family of templates that serves a function with no file of its own, or null.
static const char *family_of(const char *name) {
  static const char *const rounding[] = {"floor", "ceil", "trunc", "rint"};
  static const char *const oldest[] = {"exp", "log", "sin", "cos"};
  static const char *const newer[] = {"acos",  "acosh", "asin", "asinh", "atan", "atanh", "cbrt",
                                      "cosh",  "erf",   "erfc", "exp10", "exp2", "expm1", "log10",
                                      "log1p", "log2",  "sinh", "tan",   "tanh"};
  static const char *const binary[] = {"pow", "atan2", "hypot"};
  const struct {
    const char *family;
    const char *const *names;
    size_t count;
  } families[] = {{"ROUNDING", rounding, sizeof rounding / sizeof *rounding},
                  {"LIBMVEC", oldest, sizeof oldest / sizeof *oldest},
                  {"LIBMVEC", newer, sizeof newer / sizeof *newer},
                  {"LIBMVEC2", binary, sizeof binary / sizeof *binary}};
  for (size_t family = 0; family < sizeof families / sizeof *families; family++) {
    for (size_t index = 0; index < families[family].count; index++) {
      if (!strcmp(name, families[family].names[index])) {
        return families[family].family;
      }
    }
  }
  for (size_t opcode = 0; opcode < OPCODE_COUNT; opcode++) {
    if (opcode_table[opcode].traits & TRAIT_MATH && !strcmp(name, opcode_table[opcode].spelling)) {
      return opcode_table[opcode].operand_count == 1 ? "LIBM" : "LIBM2";
    }
  }
  return NULL;
}

static const char *instantiate(Support *support, const char *name, const Type *type) {
  Arena *arena = support->strings.arena;
  bool is_lanes = type->kind == TYPE_LANES;
  const char *text = is_lanes ? file_text(arena_format(arena, "%s_VECTOR", name)) : NULL;
  if (!text && is_lanes && family_of(name)) {
    text = file_text(arena_format(arena, "%s_VECTOR", family_of(name)));
    bool is_oldest = strlen(name) == 3 && strstr("exp log sin cos pow", name);
    text = replaced(arena, text, "RELEASE", is_oldest ? "22" : "35");
  }
  text = text ? text : file_text(arena_format(arena, "%s_TYPE", name));
  return text ? fill(support, text, name, type) : NULL;
}

// The text that defines gad_NAME, or null.
static const char *find_text(Support *support, const char *name) {
  Arena *arena = support->strings.arena;
  const char *text = file_text(name);
  const Type *type = text ? NULL : tagged_type(support, name);
  if (type && type->kind == TYPE_LANES) {
    return fill(support, file_text("VECTOR"), name, type);
  }
  for (const char *at = strchr(name, '_'); at && !text; at = strchr(at + 1, '_')) {
    type = tagged_type(support, at + 1);
    if (type) {
      text = instantiate(support, arena_format(arena, "%.*s", (int)(at - name), name), type);
    }
  }
  return text;
}

static void add_once(Support *support, StringList *list, const char *string) {
  string = intern_string(&support->strings, string, strlen(string));
  EACH (index, *list) {
    if (list->items[index] == string) {
      return;
    }
  }
  APPEND(support->strings.arena, *list, string);
}

void support_include(Support *support, const char *header) {
  add_once(support, &support->includes, header);
}

void support_silence(Support *support, const char *warning) {
  add_once(support, &support->warnings, warning);
}

static bool take_directive(Support *support, const char *line) {
  const struct {
    const char *prefix;
    StringList *list;
  } directives[] = {{"#include ", &support->includes},
                    {"// silence: ", &support->warnings},
                    {"// field: ", &support->fields},
                    {"// finish: ", &support->finishes},
                    {"// free: ", &support->frees}};
  for (size_t index = 0; index < sizeof directives / sizeof *directives; index++) {
    if (starts_with(line, directives[index].prefix)) {
      add_once(support, directives[index].list, line + strlen(directives[index].prefix));
      support_require(support, line + strlen(directives[index].prefix));
      return true;
    }
  }
  return false;
}

static bool require_all(Support *support, const char *code);

static void add_piece(Support *support, Piece *piece, const char *text) {
  Arena *arena = support->strings.arena;
  piece->uses_context = require_all(support, text);
  Text code = {.arena = arena};
  bool is_in_preamble = true;
  while (*text) {
    size_t length = strcspn(text, "\n");
    const char *line = arena_format(arena, "%.*s", (int)length, text);
    is_in_preamble = is_in_preamble && (!length || take_directive(support, line));
    if (!is_in_preamble) {
      text_add(&code, arena_format(arena, "%s\n", line));
    }
    text += length + (text[length] != '\0');
  }
  Text *place = piece->uses_context ? &support->behind : &support->ahead;
  text_gap(place);
  text_add(place, text_string(&code));
}

// Returns whether the piece needs the context's type.
static bool require_piece(Support *support, const char *identifier, size_t length) {
  char *lowered = arena_format(support->strings.arena, "%.*s", (int)length, identifier);
  for (char *at = lowered; *at; at++) {
    *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
  }
  const char *name = intern_string(&support->strings, lowered + 4, length - 4);
  Piece *piece = map_get(&support->pieces, name);
  if (!piece) {
    piece = NEW(support->strings.arena, Piece);
    piece->uses_context = !strcmp(name, "context");
    map_put(&support->pieces, name, piece);
    const char *text = find_text(support, name);
    if (text) {
      add_piece(support, piece, text);
    }
  }
  return piece->uses_context;
}

static bool require_all(Support *support, const char *code) {
  bool uses_context = false;
  size_t length = 0;
  for (; (code = next_identifier(code, &length)); code += length) {
    if (starts_with(code, "gad_") || starts_with(code, "GAD_")) {
      uses_context |= require_piece(support, code, length);
    }
  }
  return uses_context;
}

void support_require(Support *support, const char *code) {
  require_all(support, code);
}

Support support_create(Types *types) {
  Arena *arena = types->derived.arena;
  return (Support){.types = types,
                   .strings = {.arena = arena},
                   .pieces = {.arena = arena},
                   .ahead = {.arena = arena},
                   .behind = {.arena = arena}};
}

// The text of the parameter at `position` in the definition of gad_NAME, and of all after it.
static const char *parameter_text(const char *name, size_t position) {
  const char *code = file_text(name);
  size_t length = 0;
  for (; code && (code = next_identifier(code, &length)); code += length) {
    if (length == 4 + strlen(name) && starts_with(code, "gad_") && starts_with(code + 4, name) &&
        code[length] == '(') {
      code += length;
      for (; position && *code && *code != ')'; position--) {
        code += 1 + strcspn(code + 1, ",)");
      }
      return code + strspn(code, "(, \n");
    }
  }
  return "";
}

bool support_takes_context(const char *name) {
  return starts_with(parameter_text(name, 0), "gad_context");
}

bool support_reads_only(const Instruction *instruction, size_t operand) {
  if (instruction->opcode != OP_SUPPORT) {
    return false;
  }
  size_t position = operand + support_takes_context(instruction->text);
  return starts_with(parameter_text(instruction->text, position), "const ");
}
