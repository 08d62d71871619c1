// How far a function reaches into the caller's memory: its accesses, merged and moved out of as
// many loops and branches as leaves them exact.
#ifndef GADC_TOOL_ENTRY_REACHES_H
#define GADC_TOOL_ENTRY_REACHES_H

#include "tool/entry/rooms.h"

// That a branch went one way, or that a loop ran.
typedef struct {
  Value *condition;
  bool holds;
  const Polynomial *length; // Instead of a condition: it is positive.
} Proviso;

// Whenever `region` runs and the provisos hold, memory is touched up to `end` bytes from `root`.
typedef struct {
  Value *root;
  const Piece *piece; // Null if the root was handed on.
  const Polynomial *end;
  Region *region;
  const Region *origin; // Of one of the accesses.
  LIST(Proviso) provisos;
} Reach;
typedef LIST(Reach) ReachList;

// Adds those in `body` that some wall limits.
void reaches_find(Rooms *rooms, Region *body, ReachList *found);
// Whether it goes past its room. The builder is at the end of its region.
Value *build_overrun(Rooms *rooms, Builder *builder, const Reach *reach);

#endif
