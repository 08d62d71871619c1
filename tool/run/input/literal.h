// The values of --at, as they were written.
#ifndef GADC_TOOL_RUN_INPUT_LITERAL_H
#define GADC_TOOL_RUN_INPUT_LITERAL_H

#include "diagnostics/diagnostics.h"
#include "ir/arena.h"

typedef enum {
  LITERAL_NUMBER,
  LITERAL_LIST,
  LITERAL_STRING,
  LITERAL_NULL,
  LITERAL_NAME, // Of another argument, or of something in the source.
  LITERAL_FILE, // Not yet read; it then becomes a list.
} LiteralKind;

typedef struct Literal {
  LiteralKind kind;
  unsigned line;    // Of a number from a file.
  bool counts_rows; // Of a file: it becomes its number of rows instead.
  double real;
  long double exact; // The same number, wide enough for any integer. Of a name: the N in `x+N`.
  const char *text;
  LIST(struct Literal) list;
} Literal;

// How a file's numbers were arranged, for judging whether they fit their array.
typedef struct {
  const char *path; // Null if the value is not from a file.
  size_t rows, columns;
  unsigned last_line;
  unsigned ragged_line; // The first whose row is not as long as the first row, or 0.
} TableShape;

typedef struct {
  const char *path; // "x" or "model.k"
  Literal value;
  TableShape shape;
} Assignment;
typedef LIST(Assignment) AssignmentList;

// Whether all of `text` is one number. It takes `inf`, `nan`, `true`, `false` and C's `1.5f`.
bool number_parse(const char *text, Literal *number);
// Null, or what is wrong with the text.
const char *literal_parse(Arena *arena, const char *text, Literal *literal);
// Adds those in one --at. False after reporting errors.
bool assignments_parse(Arena *arena, const char *text, AssignmentList *assignments,
                       Diagnostics *diagnostics);
// Null if there is none.
const Assignment *assignment_find(AssignmentList assignments, const char *path);

#endif
