// What an entry asks of its caller: no null adjoint, and no overlap that would lose a derivative.
#ifndef GADC_TOOL_ENTRY_CHECKS_H
#define GADC_TOOL_ENTRY_CHECKS_H

#include "tool/entry/entry.h"

// Memory that the caller hands over.
typedef struct {
  const EntryParameter *parameter; // Null for a global, or what a member points to.
  const char *name;
  Value *pointer;
  Value *bytes; // Null if unknown.
  bool is_written;
} Block;
typedef LIST(Block) BlockList;

typedef enum {
  OVERLAP_ALLOWED,
  OVERLAP_FORBIDDEN,
  OVERLAP_AS_ORIGINALS, // Two derivatives, which must lie as their arguments do.
} OverlapRule;

// One for each pointer among the arguments of the function that `builder` is in.
BlockList entry_blocks(const EntryBuilder *building, Builder *builder);
OverlapRule overlap_rule(const EntryBuilder *building, BlockList blocks, const Block *a,
                         const Block *b);
// The argument that a derivative belongs to; null if that is passed by value.
const Block *original_block(BlockList blocks, const Block *derivative);
// Whether two derivatives are another distance apart than their arguments.
Value *build_lie_differently(Builder *builder, BlockList blocks, const Block *a, const Block *b);
// Where a length is unknown, the first byte stands for the block.
Value *block_extent(Builder *builder, const Block *block);

#endif
