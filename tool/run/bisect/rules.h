// The part of --bisect that tests the user's own rules.
#ifndef GADC_TOOL_RUN_BISECT_RULES_H
#define GADC_TOOL_RUN_BISECT_RULES_H

#include "tool/run/bisect/diagnosis.h"

// The derivative is wrong under `settings`. Sets the cause to CAUSE_RULE or CAUSE_UNKNOWN.
void blame_rules(Run *run, const Baseline *baseline, Settings settings, Diagnosis *diagnosis);

#endif
