// The variables that a call with a rule reaches by name, and not through its arguments.
#ifndef GADC_ANALYSES_RULE_GLOBALS_H
#define GADC_ANALYSES_RULE_GLOBALS_H

#include "ir/ir.h"

typedef struct {
  ValueList addresses;
  Map written; // By address: those that may be changed.
  // Those in which the callee leaves values for its pullback. None if that changes one of the
  // callee's too, as when it pops a stack, and so keeps its own order.
  ValueList handed;
} RuleGlobals;

// Looks in the bodies of `callee`, its rules and all that they call, where there are bodies.
RuleGlobals *rule_globals_find(Arena *arena, Function *callee);

#endif
