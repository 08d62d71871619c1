// The table of series, and the values folded into each.
#ifndef GAD_RECORDER_SERIES_H
#define GAD_RECORDER_SERIES_H

#include <gad/recorder.h>

#include "support/names.h"
#include "support/text.h"

// Values wait in a stage until it is known whether they count.
typedef enum Stage {
  STAGE_STEP, // Written by the next flush.
  STAGE_PASS,
  STAGE_UPDATE, // From a user rule, whose step may yet be refused.
  STAGE_TRIAL_0,
  STAGE_TRIAL_1,
  STAGE_COUNT,
} Stage;

// A series' key is its metadata as JSON, a newline, and its name. JSON has no raw newline.
enum { MAX_KEY_SIZE = 1024 };

typedef struct Fold {
  double value; // For a mean, the sum.
  uint64_t count;
} Fold;

typedef struct Series {
  gad_reducer reducer;
  Fold folds[STAGE_COUNT];
} Series;

typedef struct SeriesTable {
  Names keys;
  Series *series; // Numbered as `keys` are.
  uint64_t dropped;
} SeriesTable;

// On failure the table can still be freed.
bool gad_series_init(SeriesTable *table, size_t capacity);
void gad_series_free(SeriesTable *table);

// Null unless `reducer` is one.
const char *gad_reducer_name(gad_reducer reducer);

// Sorts `meta`, so that the order of pairs does not matter. Returns what is wrong, or null.
const char *gad_series_make_key(Text *key, const char *prefix, const char *name, gad_meta *meta,
                                size_t meta_count);
// Fails when full, counting the values as dropped, or when the series has another reducer.
gad_code gad_series_add(SeriesTable *table, const char *key, gad_reducer reducer, Stage stage,
                        Fold fold);
// Folds a stage into STAGE_STEP, and empties it.
void gad_series_keep(SeriesTable *table, Stage stage);
void gad_series_discard(SeriesTable *table, Stage stage);

#endif
