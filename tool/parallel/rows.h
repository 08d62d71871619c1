// Rows: runs of elements that each lane reads or adds to several times, in a place of its own. They
// are transposed once, so that each element is then a whole vector.
#ifndef GADC_TOOL_PARALLEL_ROWS_H
#define GADC_TOOL_PARALLEL_ROWS_H

#include "tool/parallel/shape.h"

typedef struct Row {
  const Instruction *access, *loop; // The first access, and the loop that takes it along the row.
  const Instruction *nest;          // The transposition goes ahead of this, which holds them both.
  InstructionList sure_accesses; // Those that reach all of it, if the loops round them run at all.
  size_t access_count;
} Row;

typedef struct {
  Row *row;
  const Instruction *loop; // This access's own loop along the row.
} RowUse;

// Fills `shape->rows` and `shape->row_uses`.
void find_rows(Shape *shape);
// Null unless `access` goes to a transposed row.
const RowUse *row_use_of(const Shape *shape, const Instruction *access);

#endif
