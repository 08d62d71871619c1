// Whether the code behind a lookup's miss fills a cache, and may be run on a hit as well.
#ifndef GADC_TOOL_SIMPLIFY_CACHE_MISSES_H
#define GADC_TOOL_SIMPLIFY_CACHE_MISSES_H

#include "analyses/useful.h"
#include "analyses/uses.h"

typedef struct {
  const Aliases *aliases;
  const Order *order;
  const Activity *activity;
  const Usefulness *usefulness;
  Uses uses;
  InstructionList loads, stores;
} Program;

typedef struct {
  const Program *program;
  Instruction *test;  // A comparison, a difference or a memcmp.
  Instruction *key;   // Its load; null for a memcmp.
  Value *input;       // Likewise.
  Place keys, inputs; // Where they are read from. The latter has no objects if it is computed.
} Lookup;

// The code behind a miss.
typedef struct {
  const Lookup *lookup;
  Region *region;
  InstructionList contents;
  Map is_inside;
} Miss;

typedef enum {
  REPEAT_SAME,     // It stores again what is there.
  REPEAT_UNKNOWN,  // It may store something else.
  REPEAT_MOVES_ON, // It builds on what it left before, as the state of a model does.
} Repeat;

Value *unconverted(Value *value);
bool touches(const Program *program, const Instruction *access, const Place *place);
bool stores_key(const Lookup *lookup, const Instruction *store);
// What a region runs, with the functions that it calls.
Miss miss_in(const Lookup *lookup, Region *region);
// Whether it stores a result that only it keeps up to date, and that is used without it.
bool fills_cache(const Miss *miss);
Repeat judge_repeat(const Miss *miss);

#endif
