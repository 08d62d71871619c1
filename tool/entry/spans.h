// The spans that a call compares: which must keep apart, and the table that says so at run time.
#ifndef GADC_TOOL_ENTRY_SPANS_H
#define GADC_TOOL_ENTRY_SPANS_H

#include "tool/entry/checks.h"
#include "tool/entry/pieces.h"

// A span, or its place in one of its derivatives.
typedef struct {
  Span *span;
  Block block;
  const Block *derivative; // The argument that is, or holds, that derivative.
} View;
typedef LIST(View) ViewList;

typedef struct {
  const EntryBuilder *building; // Ahead of all else in the function that checks.
  Arena *arena;
  BlockList arguments;
  ViewList views;
} Table;

// Adds a span and its derivatives.
void table_add(Table *table, Span *span);
// Adds a solid span: one that stands for all the bytes of an argument. `piece` is null if that is
// a derivative's array, and not one of the source's.
void table_add_solid(Table *table, const Block *argument, Piece *piece);
// Whether some other view that holds the same kind of data must keep apart from this span's.
bool table_has_rival(const Table *table, const Span *span);
// Whether they may be the same memory, as a rehearsal and the derivative each see it.
bool spans_correspond(const Span *a, const Span *b);

// Keeps the spans that are followed and the solid ones that these must avoid, and numbers them.
void table_close(Table *table);
void build_table(const Table *table, Builder *builder, Algebra *algebra);

#endif
