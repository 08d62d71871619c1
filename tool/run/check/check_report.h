// Prints the result of --check.
#ifndef GADC_TOOL_RUN_CHECK_CHECK_REPORT_H
#define GADC_TOOL_RUN_CHECK_CHECK_REPORT_H

#include "tool/run/check/check.h"

// `obstacle` is that of check_obstacle.
void print_check(const Run *run, const Baseline *baseline, const Check *check, LocationList kinks,
                 const char *obstacle);
void print_check_json(const Run *run, const Baseline *baseline, const Check *check,
                      LocationList kinks, const char *obstacle);

// Such as "x[3]", or "y[1] by x[3]".
const char *finding_name(const Claim *claim, const Finding *finding);
// A sentence that names the arguments whose values were made up; "" if there are none.
const char *random_arguments_text(const Run *run);
// A sentence, after a space, that says what kink or edge the point is on; or empty.
const char *kink_caveat(Arena *arena, const Check *check, LocationList lines);
// Explains a derivative that is wrong by convention.
const char *corner_text(Arena *arena, LocationList lines);

#endif
