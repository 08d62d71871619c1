// Defaults and validation of gad_options.
#ifndef GAD_OPTIMIZER_OPTIONS_H
#define GAD_OPTIMIZER_OPTIONS_H

#include <gad/optimizer.h>

// Requires a verified problem. Replaces each GAD_AUTO, and the default search, by its value.
gad_code gad_options_resolve(gad_options *options, const gad_problem *problem, gad_error *error);

// A hash of what must match for ranks to take the same steps.
uint64_t gad_options_signature(const gad_options *options, const gad_problem *problem);

#endif
