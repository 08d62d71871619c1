// Parameters by name, for messages.
#ifndef GAD_PROBLEM_NAMES_H
#define GAD_PROBLEM_NAMES_H

#include <gad/problem.h>

#include "support/text.h"

// Adds a list such as "a, b[2] and 7 more", where `count` of the `total` are in `parameters`.
void gad_add_names(Text *text, const gad_problem *problem, const size_t *parameters, size_t count,
                   size_t total, const char *conjunction);

#endif
