// Finds the conditions in the user's files that a compiler or its flags could turn the other way.
#include <ctype.h>
#include <string.h>

#include "tool/frontend/compiler_macros.h"

typedef struct {
  StringList words;
  const char *place;
} Directive;
typedef LIST(Directive) DirectiveList;

StringList directive_words(Arena *arena, const char *text, const char **end) {
  StringList words = {0};
  for (const char *next; *text && *text != '\n'; text = next) {
    next = *text == '\\' ? text + 1 + strspn(text + 1, "\r") : past_token(text);
    next += *text == '\\' && *next == '\n';
    if (is_identifier_character(*text)) {
      APPEND(arena, words, arena_format(arena, "%.*s", (int)(next - text), text));
      next += starts_with(text, "__has_include") && next[strspn(next, " ")] == '('
                  ? strcspn(next, ")\n")
                  : 0;
    }
  }
  *end = text;
  return words;
}

static bool is_directive(const Directive *directive, const char *names) {
  return is_one_of(directive->words.items[0], names);
}

// Without an include guard's, which is for no flag to set.
static DirectiveList directives_of(Arena *arena, const char *text) {
  DirectiveList list = {0};
  while (*text) {
    if (*text != '#') {
      text = past_token(text);
      continue;
    }
    Directive directive = {.place = text};
    directive.words = directive_words(arena, text, &text);
    if (directive.words.count) {
      APPEND(arena, list, directive);
    }
  }
  if (list.count > 2 && is_directive(&list.items[0], "if ifndef") &&
      is_directive(&list.items[1], "define") && list.items[1].words.count == 2 &&
      !strcmp(list.items[1].words.items[1],
              list.items[0].words.items[list.items[0].words.count - 1])) {
    list.items += 2;
    list.count -= 2;
  }
  return list;
}

// Notes the macros that are defined outside any condition. Returns the patterns of those that the
// file's pragmas may define under GCC.
static const char *survey_directives(MacroSurvey *survey, DirectiveList directives) {
  const char *patterns = "";
  size_t depth = 0;
  EACH (index, directives) {
    const Directive *directive = &directives.items[index];
    StringList words = directive->words;
    depth += is_directive(directive, "if ifdef ifndef");
    depth -= depth && is_directive(directive, "endif");
    if (!depth && words.count > 1 && is_directive(directive, "define")) {
      map_add(&survey->fixed, name_key(&survey->keys, words.items[1]));
    } else if (words.count > 2 && is_directive(directive, "pragma") &&
               survey->build->compiler != COMPILER_CLANG && !strcmp(words.items[1], "GCC")) {
      const char *more = !strcmp(words.items[2], "target")
                             ? "__AVX* __*SSE* __FMA* __BMI* __*CNT__ __F16C__ __ARM_FEATURE* "
                         : !strcmp(words.items[2], "optimize") ? "__OPTIMIZE* __FAST_MATH__ "
                                                               : "";
      patterns = arena_format(survey->arena, "%s%s", patterns, more);
    }
  }
  return patterns;
}

bool is_compiler_macro(const char *name) {
  return starts_with(name, "__") || starts_with(name, "_WIN");
}

static bool can_be_set(MacroSurvey *survey, const char *name) {
  const void *key = name_key(&survey->keys, name);
  if (is_set_by_flag(survey, name)) {
    return false;
  }
  if (is_compiler_macro(name)) {
    return !map_has(&survey->defined_in_files, key);
  }
  return !map_has(&survey->fixed, key) && !macro_body(survey->build->macros, name) &&
         !isdigit((unsigned char)*name) && !starts_with(name, "GAD_") &&
         !starts_with(name, "GADC_") && !is_one_of(name, "defined true false _OPENMP");
}

static void read_condition(MacroSurvey *survey, const Directive *directive, MacroTest *test) {
  Arena *arena = survey->arena;
  StringList words = directive->words;
  bool reads_values = false;
  for (size_t index = 1; index < words.count; index++) {
    const char *word = words.items[index];
    bool is_operator = starts_with(word, "__has_");
    bool is_value = is_directive(directive, "if elif") && !is_operator &&
                    strcmp(word, "defined") != 0 && strcmp(words.items[index - 1], "defined") != 0;
    reads_values |= is_value;
    if (can_be_set(survey, is_operator ? "__clang__" : word)) {
      APPEND(arena, test->names, is_operator ? "__clang__" : word);
    } else if (is_value) {
      APPEND(arena, test->values, word);
    }
    // The next is the name of a builtin or attribute.
    index += is_operator && is_directive(directive, "if elif") &&
             !starts_with(word, "__has_include") && strcmp(words.items[index - 1], "defined") != 0;
  }
  if (reads_values) {
    APPEND(arena, test->values, "0");
  }
}

static void find_in_file(MacroSurvey *survey, size_t place, DirectiveList directives,
                         MacroTest model, MacroTestList *tests) {
  Arena *arena = survey->arena;
  CXFile file = survey->user_files.items[place];
  model.path = take_string(arena, clang_getFileName(file));
  StringList open = {0};
  LIST(size_t) marks = {0}; // How many of those each open #if found.
  EACH (index, directives) {
    const Directive *directive = &directives.items[index];
    if (is_directive(directive, "endif") && marks.count) {
      open.count = marks.items[--marks.count];
    } else if (is_directive(directive, "if ifdef ifndef")) {
      APPEND(arena, marks, open.count);
    }
    MacroTest test = model;
    if (is_directive(directive, "if ifdef ifndef elif elifdef elifndef")) {
      read_condition(survey, directive, &test);
    }
    if (!test.names.count) {
      continue;
    }
    unsigned offset = (unsigned)(directive->place - user_file_text(survey, place));
    clang_getFileLocation(clang_getLocationForOffset(survey->parsed, file, offset), NULL,
                          &test.line, NULL, NULL);
    EACH (position, open) {
      APPEND(arena, test.enclosing, open.items[position]);
    }
    APPEND(arena, *tests, test);
    EACH (position, test.names) {
      APPEND(arena, open, test.names.items[position]);
    }
  }
}

void find_macro_tests(MacroSurvey *survey, MacroTestList *tests) {
  Arena *arena = survey->arena;
  DirectiveList *directives = NEW_ARRAY(arena, DirectiveList, survey->user_files.count);
  MacroTest model = {.from_pragmas = ""};
  EACH (index, survey->user_files) {
    directives[index] = directives_of(arena, user_file_text(survey, index));
    model.from_pragmas = arena_format(arena, "%s%s", model.from_pragmas,
                                      survey_directives(survey, directives[index]));
  }
  EACH (index, survey->user_files) {
    find_in_file(survey, index, directives[index], model, tests);
  }
}
