// --mode=problem: the glue that presents a function to libgad's optimizers.
#ifndef GADC_TOOL_DRIVER_PROBLEM_H
#define GADC_TOOL_DRIVER_PROBLEM_H

#include "tool/driver/compilation.h"
#include "tool/driver/problem_plan.h"
#include "tool/emit/emit.h"

// The prototype of NAME_problem, with no semicolon.
const char *problem_signature(const Compilation *compilation, const Entry *entry);

// These follow what the emitter wrote.
void write_problem_source(const Compilation *compilation, const ProblemPlan *plan,
                          const EmitOptions *options, FILE *stream);
void write_problem_header(const Compilation *compilation, const ProblemPlan *plan, FILE *stream);

#endif
