// Defaults and validation of gad_options.
#ifndef GAD_OPTIMIZER_OPTIONS_H
#define GAD_OPTIMIZER_OPTIONS_H

#include <gad/optimizer.h>

// Requires a verified problem. Replaces the default search, and each GAD_AUTO but those of the
// tolerances that the verdict stands in for, by its value.
gad_code gad_options_resolve(gad_options *options, const gad_problem *problem, gad_error *error);

// Whether any convergence test is left to the verdict.
bool gad_options_need_verdict(const gad_options *options);

// A hash of what must match for ranks to take the same steps.
uint64_t gad_options_signature(const gad_options *options, const gad_problem *problem);

#endif
