// Finds out, by trying, how f behaves along one line through the accepted point.
#ifndef GAD_VERDICT_PROBE_H
#define GAD_VERDICT_PROBE_H

#include "search/trial.h"

// From PROFILE_LEVEL on, each is worse news than the one before.
typedef enum Profile {
  PROFILE_QUADRATIC,  // Values and slopes agree on a parabola that opens upwards.
  PROFILE_LEVEL,      // On one side at least, f stays the same however far one goes.
  PROFILE_RISING,     // It falls on neither side, but is no parabola.
  PROFILE_NON_FINITE, // It falls towards points where it is not finite.
  PROFILE_KINKED,
  PROFILE_MISMATCHED, // Values and slopes tell different stories.
  PROFILE_LOWER,
  PROFILE_STOPPED, // The run has ended.
} Profile;

typedef struct Prober {
  gad_optimizer *optimizer;
  const void *travel;
  void *scratch;
  double rounding;   // Changes in f up to this mean nothing.
  double noise;      // Nor do those up to this, unless the slopes bear them out.
  double negligible; // A point must be lower by more than this to count.
  double rival;      // And than this, the gain that is in hand, since it ends the survey.
  bool trusting;     // f is so near 0 that slopes are mostly rounding, and cannot be called wrong.
  bool lenient;      // Looks no closer than a first probe, where f rises at that.
  bool straight;     // Stops at the first bound, rather than bend along it.

  // What the last sample showed. Its step s and change of gradient y are in `optimizer->step` and
  // `change`, in units.
  double rise;      // In f.
  double slope;     // s'g
  double curvature; // s'y
  double blur;      // A decrease this small might not be found along a quadratic line.
  bool blocked;     // A bound allows no step downhill to speak of.
  Trial lower;      // After PROFILE_LOWER, the point last built.
} Prober;

// The operands that the kernels of probes share.
Operands gad_probe_operands(const Prober *prober);
// Raises the limits to suit this much rounding in f.
void gad_probe_expect(Prober *prober, double rounding);
// Whether a sample with this curvature is so far up a wall that the other variables' slopes there
// may be nothing like those at the point.
bool gad_is_steep(const Prober *prober, double curvature);
// The direction is in units, and may be `optimizer->step`.
Profile gad_probe(Prober *prober, const void *direction);
// Takes one sample, at the end of `step`. The curvature is NaN if that gave nothing. The result is
// PROFILE_LOWER, PROFILE_STOPPED, or else PROFILE_RISING.
Profile gad_probe_once(Prober *prober, const void *step);
// After that found a lower point, goes on to the lowest along its line.
Profile gad_probe_further(Prober *prober);

#endif
