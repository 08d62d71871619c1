// Strings in an arena.
#ifndef GADC_TOOL_DRIVER_TEXT_H
#define GADC_TOOL_DRIVER_TEXT_H

#include <stdbool.h>
#include <stdio.h>

#include "ir/arena.h"

// A string that is being written. It must not move while it is open.
typedef struct {
  FILE *stream;
  char *bytes;
  size_t size;
} Text;

FILE *text_open(Text *text);
char *text_close(Arena *arena, Text *text);

bool text_equals(const char *left, const char *right);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
bool text_is_identifier(const char *text);
bool list_holds(StringList list, const char *text);

// A copy of `size` bytes, without the white space around them.
char *text_trimmed(Arena *arena, const char *text, size_t size);
// The trimmed pieces between the commas that are outside all brackets and quotes.
StringList text_split(Arena *arena, const char *text);
char *text_join(Arena *arena, StringList pieces, const char *separator);

// The candidate that `word` is most likely a misspelling of, or null.
const char *closest_word(const char *word, StringList candidates);
// "; did you mean 'x'?", or "" if nothing is close.
const char *suggestion(Arena *arena, const char *word, StringList candidates);

const char *plural(size_t count); // "s", or "" for one.

// `word`, quoted if a shell would otherwise read anything into it.
const char *shell_quoted(Arena *arena, const char *word);
// Writes `text` as a C string literal.
void write_string_literal(const char *text, FILE *stream);

#endif
