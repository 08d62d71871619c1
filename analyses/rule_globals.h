// Which global variables does a call with a custom rule reach by name, and not through arguments?
//
// If `solve` leaves its factors in a static for `solve_pullback`, that static is `handed`. Any use
// of an address that is not plainly a read counts as a write. Code with no body is not searched.
#ifndef GADC_ANALYSES_RULE_GLOBALS_H
#define GADC_ANALYSES_RULE_GLOBALS_H

#include "ir/ir.h"

typedef struct {
  ValueList addresses;
  Map written; // By address: those that may be changed.
  // Those that the callee writes and its pullback uses. Empty if both write the same variable, as
  // when the pullback pops a stack: they then keep track of their calls themselves.
  ValueList handed;
} RuleGlobals;

// Looks in the bodies of `callee`, its rules and all that they call, where there are bodies.
RuleGlobals *rule_globals_find(Arena *arena, Function *callee);

#endif
