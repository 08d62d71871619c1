// Reading the time, through the caller's hooks if there are any.
#ifndef GAD_SUPPORT_CLOCK_H
#define GAD_SUPPORT_CLOCK_H

#include <gad/observer.h>

int64_t gad_monotonic_nanoseconds(void);
// An all-zero clock is the monotonic one.
int64_t gad_clock_read(const gad_clock *clock);

#endif
