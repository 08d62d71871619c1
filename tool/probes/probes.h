// Run-time diagnostics in generated code. The front end has left only the selected probes.
#ifndef GADC_TOOL_PROBES_PROBES_H
#define GADC_TOOL_PROBES_PROBES_H

#include "ir/builder.h"
#include "ir/probe.h"
#include "tool/decisions.h"

// probes.c. The first three take a function from `inline_program`.
// Before differentiation: removes the probes that this entry has no use for, and readies the
// callbacks of its taps. With no entry, it removes them all.
void probes_prepare(const Context *context, Function *root);
// False after reporting a probe that the target cannot record.
bool probes_suit_target(const Context *context, Function *root);
// After differentiation: returns a function with no probes, which calls the recorder instead.
Function *probes_lower(const Context *context, Function *root);
// Does the same in place, for the functions whose addresses the finished entries take.
void probes_finish(Module *module, const Product *product);

// folding.c: replaces the reports and the taps' tests in one function.
void fold_probes(Module *module, Function *function);
// Whether the recorder wants any of these diagnostics now.
Value *build_wants(Builder *builder, StringList names, bool is_for_tap);

#endif
