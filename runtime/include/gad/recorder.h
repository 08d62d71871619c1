// The recorder: folds what the probes of <gad/diagnostics.h> report, and writes it out.
#ifndef GAD_RECORDER_H
#define GAD_RECORDER_H

#include <gad/base.h>
#include <gad/diagnostics.h>

typedef enum gad_format {
  GAD_FORMAT_AUTO, // CSV if the path ends in ".csv", else JSON Lines.
  GAD_FORMAT_JSON_LINES,
  GAD_FORMAT_CSV,
} gad_format;

// One series, folded over one step or pass. The strings last until the callback returns.
typedef struct gad_series_record {
  long step;
  const char *name;
  const char *split; // "train" or "eval"
  gad_reducer reducer;
  double value;
  uint64_t count;
  const char *meta; // A JSON object, keys sorted.
} gad_series_record;

typedef struct gad_recorder_options {
  size_t size;
  const char *path; // The file to create; null for none.
  gad_format format;
  const char *const *select; // Globs over diagnostic names; `*` crosses `/`. Default: none.
  size_t select_count;
  long every;      // Diagnostics sample the steps divisible by this: 1.
  size_t capacity; // Series: 1024.
  void (*on_record)(void *context, const gad_series_record *record); // Optional.
  void *record_context;
  const gad_ranks *ranks; // Fold over these ranks; only rank 0 writes and calls `on_record`.
} gad_recorder_options;

// Call as gad_recorder_options_defaults(&options, sizeof options).
GAD_API void gad_recorder_options_defaults(gad_recorder_options *options, size_t size);
GAD_API gad_recorder *gad_recorder_create(const gad_recorder_options *options, gad_error *error);
// Closes the file and returns the recorder's first error. It does not flush.
GAD_API gad_code gad_recorder_destroy(gad_recorder *recorder, gad_error *error);

// Makes a recorder, or none, the calling thread's current one, and returns the one before.
GAD_API gad_recorder *gad_recorder_use(gad_recorder *recorder);

// For a loop of the caller's own; an optimizer does both itself. The first numbers the step and so
// decides whether it is sampled. The second writes what was recorded since the last flush.
GAD_API void gad_recorder_begin_step(gad_recorder *recorder, long step);
GAD_API gad_code gad_recorder_flush(gad_recorder *recorder);

// An evaluation pass: calls `batch` for each index with the recorder current, and writes each
// series once, with split "eval". A nonzero result from `batch` abandons the pass.
GAD_API gad_code gad_evaluate(gad_recorder *recorder, size_t batch_count,
                              int (*batch)(void *context, size_t index), void *context,
                              gad_error *error);

// The first error, or one whose code is GAD_OK. A failed write does not stop an optimizer.
GAD_API const gad_error *gad_recorder_error(const gad_recorder *recorder);
// Values lost because the series table was full.
GAD_API uint64_t gad_recorder_dropped(const gad_recorder *recorder);

#endif
