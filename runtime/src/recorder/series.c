#include "recorder/series.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool gad_series_init(SeriesTable *table, size_t capacity) {
  table->series = calloc(capacity, sizeof *table->series);
  // However few the series, there is room for a key of the greatest length.
  return table->series && gad_names_init(&table->keys, capacity, 128 + MAX_KEY_SIZE / capacity);
}

void gad_series_free(SeriesTable *table) {
  gad_names_free(&table->keys);
  free(table->series);
}

const char *gad_reducer_name(gad_reducer reducer) {
  static const char *const names[] = {
      [GAD_MEAN] = "mean", [GAD_MIN] = "min", [GAD_MAX] = "max", [GAD_SUM] = "sum"};
  return (size_t)reducer < sizeof names / sizeof *names ? names[reducer] : NULL;
}

// By insertion: the lists are tiny, and qsort may allocate.
static void sort_meta(gad_meta *meta, size_t count) {
  for (size_t sorted = 1; sorted < count; sorted++) {
    gad_meta pair = meta[sorted];
    size_t index = sorted;
    for (; index > 0 && strcmp(meta[index - 1].key, pair.key) > 0; index--) {
      meta[index] = meta[index - 1];
    }
    meta[index] = pair;
  }
}

const char *gad_series_make_key(Text *key, const char *prefix, const char *name, gad_meta *meta,
                                size_t meta_count) {
  sort_meta(meta, meta_count);
  gad_text_add(key, "{");
  for (size_t index = 0; index < meta_count; index++) {
    if (index > 0 && strcmp(meta[index - 1].key, meta[index].key) == 0) {
      return "a metadata key is given twice";
    }
    gad_text_add(key, index > 0 ? "," : "");
    gad_text_add_json_string(key, meta[index].key);
    gad_text_add(key, ":");
    if (meta[index].text) {
      gad_text_add_json_string(key, meta[index].text);
    } else {
      gad_text_add_integer(key, meta[index].integer);
    }
  }
  gad_text_add(key, "}\n");
  gad_text_add(key, prefix);
  gad_text_add(key, name);
  return key->overflowed ? "the name and metadata take more than 1 KiB" : NULL;
}

static void fold_into(Fold *target, Fold fold, gad_reducer reducer) {
  if (fold.count == 0) {
    return;
  }
  if (target->count > 0 && (reducer == GAD_MEAN || reducer == GAD_SUM)) {
    target->value += fold.value;
  } else if (target->count == 0 || isnan(fold.value) ||
             (reducer == GAD_MIN ? fold.value < target->value : fold.value > target->value)) {
    // No comparison with a NaN holds, so once in the target it stays.
    target->value = fold.value;
  }
  target->count += fold.count;
}

gad_code gad_series_add(SeriesTable *table, const char *key, gad_reducer reducer, Stage stage,
                        Fold fold) {
  size_t known = table->keys.count;
  size_t index = gad_names_intern(&table->keys, key);
  if (index == NO_NAME) {
    table->dropped += fold.count;
    return GAD_ERROR_CAPACITY;
  }
  Series *series = &table->series[index];
  if (index == known) {
    series->reducer = reducer;
  } else if (series->reducer != reducer) {
    return GAD_ERROR_REDUCER;
  }
  fold_into(&series->folds[stage], fold, reducer);
  return GAD_OK;
}

void gad_series_keep(SeriesTable *table, Stage stage) {
  for (size_t index = 0; index < table->keys.count; index++) {
    Series *series = &table->series[index];
    fold_into(&series->folds[STAGE_STEP], series->folds[stage], series->reducer);
  }
  gad_series_discard(table, stage);
}

void gad_series_discard(SeriesTable *table, Stage stage) {
  for (size_t index = 0; index < table->keys.count; index++) {
    table->series[index].folds[stage] = (Fold){0};
  }
}
