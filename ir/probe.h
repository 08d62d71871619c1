// The probes of <gad/diagnostics.h>, as the IR holds them until differentiation is done. A report
// records a value; a tap hands an adjoint to the user's callback.
//
// A probe touches no memory and has no effect that an analysis need respect, so it stands in the
// way of nothing. But it must run exactly once: a pass that repeats code leaves out its reports.
// And no load may be moved or shared across a tap on its array, which would then miss an adjoint.
#ifndef GADC_IR_PROBE_H
#define GADC_IR_PROBE_H

#include "ir/ir.h"

enum {
  ERROR_PROBE_REDUCER = 2300,
  ERROR_PROBE_TWO_REDUCERS = 2301,
  ERROR_PROBE_METRIC_IN_TAP = 2302,
  ERROR_PROBE_ARGUMENT = 2303,
  ERROR_PROBE_CALLBACK = 2304,
  ERROR_PROBE_NO_ADJOINT = 2305,
  ERROR_PROBE_ON_GPU = 2306,
};

typedef enum {
  // These two are reports. Their operands are a number, then metadata as keys and values.
  PROBE_DIAGNOSTIC,
  PROBE_METRIC,
  PROBE_TAP,       // Its result is its operand, with an adjoint of its own.
  PROBE_TAP_ARRAY, // Takes a pointer and a length. The callback may take one number instead.
  PROBE_TAP_TEST,  // In reverse code: a bool, whether the tap fires in this call.
} ProbeKind;

// Numbered as gad_reducer is.
typedef enum { REDUCER_NONE, REDUCER_MEAN, REDUCER_MIN, REDUCER_MAX, REDUCER_SUM } Reducer;
extern const char *const reducer_names[];

struct Probe {
  ProbeKind kind;
  const char *name; // Of a report.
  Reducer reducer;
  Function *callback; // Of a tap.
  StringList names;   // Of a tap: the selected diagnostics that its callback reaches.
};

bool is_probe(const Instruction *instruction, ProbeKind kind);
bool is_report(const Instruction *instruction);
bool is_tap(const Instruction *instruction);

// Removes the probes whose kind has its bit in `kinds`, at any depth.
void remove_probes(Module *module, Region *region, unsigned kinds);

enum {
  PROBES_REPORTS = 1 << PROBE_DIAGNOSTIC | 1 << PROBE_METRIC,
  PROBES_TAPS = 1 << PROBE_TAP | 1 << PROBE_TAP_ARRAY,
};

#endif
