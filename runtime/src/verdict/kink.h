// Judges a point where f has kinks, as one with absolute values does at its minimum.
//
// No one gradient is zero there, but a mean of those found close by is. The shortest such mean is
// built up by Wolfe's method, and each time f is sampled against it: that finds either a lower
// point, along the kinks, or a gradient that shortens it.
#ifndef GAD_VERDICT_KINK_H
#define GAD_VERDICT_KINK_H

#include "verdict/probe.h"

typedef struct Bundle Bundle;

Bundle *gad_bundle_create(Vectors *vectors, size_t length);
// Moves only the variables where `free` is 1, and changes the units. The result is PROFILE_RISING
// at a minimum, PROFILE_LOWER, PROFILE_STOPPED, or else PROFILE_KINKED.
Profile gad_judge_kink(Bundle *bundle, Prober *prober, const void *free);

#endif
