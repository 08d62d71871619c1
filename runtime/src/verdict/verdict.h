// Decides whether a run has converged, where the caller has set no tolerance of their own.
//
// A step that achieves little only raises the suspicion. A survey must then confirm it, and if it
// finds a lower point instead, the run goes on from there.
#ifndef GAD_VERDICT_VERDICT_H
#define GAD_VERDICT_VERDICT_H

#include "search/search.h"

// Null if no convergence test is left to it. The other functions then do nothing, or say no.
Verdict *gad_verdict_create(gad_optimizer *optimizer);
// After the start has been evaluated.
void gad_verdict_begin(gad_optimizer *optimizer);
// After a step has been accepted, while it is in `optimizer->step` and not yet in units. The slope
// at its start `predicted` this change in f.
void gad_verdict_watch(gad_optimizer *optimizer, double predicted);
bool gad_verdict_is_due(const gad_optimizer *optimizer);

// Surveys the accepted point, unless that has been done.
//   SEARCH_ACCEPTED: `trial` is a better point. Without a `trial`, or under Static, none is
//   offered. SEARCH_UNMOVED:  the run has converged. It may also have where there is a better
//   point. SEARCH_FAILED:   the point is not shown to be a minimum, for a reason that
//   gad_verdict_deliver gives.
Outcome gad_examine(gad_optimizer *optimizer, Trial *trial);

// For a method with a model of its own: whether a decrease of `gain`, by the step in the space's
// direction, is too little to go on for. In the second case, because f is on its way to zero.
bool gad_gain_is_negligible(const gad_optimizer *optimizer, double gain);
bool gad_step_is_negligible(gad_optimizer *optimizer, double gain);
// Declares convergence by one of those two. With a `trial`, it first tries the step.
Outcome gad_conclude(gad_optimizer *optimizer, double gain, Trial *trial);

bool gad_has_concluded(const gad_optimizer *optimizer);
// Whether the last survey found one at the accepted point.
bool gad_is_at_kink(const gad_optimizer *optimizer);
// Ends the run with the conclusion, or with the objection, of the last examination.
void gad_verdict_deliver(gad_optimizer *optimizer);

#endif
