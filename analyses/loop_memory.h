// All that one loop does to memory, for the passes that move accesses out of it.
#ifndef GADC_ANALYSES_LOOP_MEMORY_H
#define GADC_ANALYSES_LOOP_MEMORY_H

#include "analyses/alias.h"
#include "analyses/polynomial.h"

typedef struct {
  Place place;
  const Instruction *instruction;
} Touch;
typedef LIST(Touch) TouchList;

typedef struct {
  TouchList accumulations;
  TouchList writes, reads; // Accumulations aside.
} LoopMemory;

// Includes what the functions that it calls do.
LoopMemory loop_memory_collect(const Aliases *aliases, const Instruction *loop);
// One of them that may touch `place`, or null.
const Instruction *accesses_overlap(TouchList accesses, const Place *place);
bool loop_may_write(const LoopMemory *memory, const Place *place);
// For an access whose place clashes: whether subscripts show that the loop writes its element
// nowhere if it is a load, or only adds to it if it is an accumulation.
bool loop_spares_element(const Aliases *aliases, Algebra *algebra, const Instruction *loop,
                         const Instruction *access);

bool loop_always_runs(Algebra *algebra, const Instruction *loop);

#endif
