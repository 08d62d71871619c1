// The profile: a tree of scopes with inclusive times, and checkpoints inside user code.
#ifndef GAD_PROFILE_H
#define GAD_PROFILE_H

#include <stdio.h>

#include <gad/base.h>
#include <gad/observer.h>

typedef struct gad_profile gad_profile;
typedef struct gad_row gad_row;       // A scope, a checkpoint set or a checkpoint.
typedef struct gad_deltas gad_deltas; // A checkpoint set.

// Holds up to `capacity` rows, or 256 if that is 0. It starts disabled, reading no clock.
GAD_API gad_profile *gad_profile_create(size_t capacity, const gad_clock *clock, gad_error *error);
GAD_API void gad_profile_destroy(gad_profile *profile);
GAD_API gad_observer *gad_profile_observer(gad_profile *profile);
GAD_API void gad_profile_enable(gad_profile *profile, bool enabled);
// Zeroes every row. Rows and checkpoint sets stay valid.
GAD_API void gad_profile_reset(gad_profile *profile);
GAD_API size_t gad_profile_dropped(const gad_profile *profile);
GAD_API gad_code gad_profile_print(const gad_profile *profile, FILE *stream);

// Finds or makes a scope under `parent`, or at the top if that is null. Null when full.
GAD_API gad_row *gad_profile_scope(gad_profile *profile, gad_row *parent, const char *name);

// Finds or makes a checkpoint set, which the profile owns. Null when full; the two marking calls
// then do nothing.
GAD_API gad_deltas *gad_deltas_create(gad_row *scope, const char *name);
GAD_API void gad_deltas_start(gad_deltas *deltas);
// Adds the time since the previous mark, and one count, to `label`.
GAD_API void gad_deltas_checkpoint(gad_deltas *deltas, const char *label);
GAD_API const gad_row *gad_deltas_row(const gad_deltas *deltas);

// Children are the rows used so far, in first-use order. A null row reads as empty.
GAD_API const gad_row *gad_profile_root(const gad_profile *profile);
GAD_API size_t gad_row_child_count(const gad_row *row);
GAD_API const gad_row *gad_row_child(const gad_row *row, size_t index);
GAD_API const gad_row *gad_row_find(const gad_row *row, const char *name);
GAD_API const char *gad_row_name(const gad_row *row);
GAD_API uint64_t gad_row_count(const gad_row *row);
// For the root and for a checkpoint set, the TOTAL of the level below.
GAD_API int64_t gad_row_nanoseconds(const gad_row *row);

#endif
