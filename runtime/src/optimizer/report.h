// The optimizer's own diagnostics: sizes of gradients, parameters and updates.
#ifndef GAD_OPTIMIZER_REPORT_H
#define GAD_OPTIMIZER_REPORT_H

#include "optimizer/optimizer.h"

Report *gad_report_create(gad_optimizer *optimizer);

// These two do nothing without a recorder.
void gad_report_begin(gad_optimizer *optimizer);
// Call when a trial has been chosen, before it replaces the accepted point.
void gad_report_update(gad_optimizer *optimizer);

#endif
