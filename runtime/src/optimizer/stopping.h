// The tests that end a run. Those that return false have ended it.
#ifndef GAD_OPTIMIZER_STOPPING_H
#define GAD_OPTIMIZER_STOPPING_H

#include "optimizer/optimizer.h"

bool gad_is_out_of_time(const gad_optimizer *optimizer);
bool gad_heed_interruptions(gad_optimizer *optimizer, bool cancelled, bool out_of_time);
// Before each callback. Hessian products are not `counted` against the evaluation limit.
bool gad_may_evaluate(gad_optimizer *optimizer, bool counted);
// Before accepting a point with this value.
bool gad_may_accept(gad_optimizer *optimizer, double value);

// The tolerance of the caller's that the status meets, whatever min_iterations says; else
// GAD_RUNNING. `stepped` says whether its changes describe a step.
gad_reason gad_convergence(const gad_optimizer *optimizer, bool stepped);
// Whether a step of length zero meets one of those.
bool gad_tolerates_standstill(const gad_optimizer *optimizer);
// Whether such a step, taken now, would end the run, by one of those or by the verdict.
bool gad_standstill_ends_run(const gad_optimizer *optimizer);
// After the start and after each iteration.
void gad_test_stopping(gad_optimizer *optimizer, bool stepped);

#endif
