// Compares each generated function with finite differences.
#ifndef GADC_TOOL_RUN_CHECK_CHECK_H
#define GADC_TOOL_RUN_CHECK_CHECK_H

#include "tool/run/check/claim.h"
#include "tool/run/check/places.h"

// From best to worst.
typedef enum { CHECK_AGREES, CHECK_INCONCLUSIVE, CHECK_WRONG } CheckResult;

typedef struct {
  const Claim *claim;
  Comparison comparison;
  bool is_nearby;       // Made a little way off, since the point itself is on a kink.
  bool is_right_nearby; // Known only where something at the point is not right.
} Examination;

typedef struct {
  CheckResult result;
  double worst_error;
  LIST(Examination) examinations;
} Check;

// Chooses the modes that checking those of the command line needs.
void check_choose_modes(Run *run);
Check check_program(const Program *program, const Baseline *baseline);
size_t check_count(const Check *check, Verdict verdict);
// Whether the derivative is wrong only because the point lies exactly on a kink, on one of the
// source lines `kinks`: it is right a little way off.
bool is_wrong_by_convention(const Check *check, LocationList kinks);
// Why the GPU could not run the code, or null.
const char *check_gpu_failure(const Run *run, const Check *check);
// Why the point is no place to check a derivative, or null.
const char *check_obstacle(const Run *run, const Baseline *baseline);

#endif
