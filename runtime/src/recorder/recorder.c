// A recorder's life: creation, steps, evaluation passes and output.
#include "recorder/recorder.h"

#include <stdlib.h>
#include <string.h>

#include "recorder/gather.h"
#include "support/error.h"
#include "support/ranks.h"

// Unselected names take a place too, since their selection and reducer are remembered.
enum { SPARE_PROBE_NAMES = 256, MAX_CAPACITY = 1 << 22 };

void gad_recorder_options_defaults(gad_recorder_options *options, size_t size) {
  static const gad_recorder_options defaults = {.every = 1, .capacity = 1024};
  gad_export_struct(options, size, &defaults, sizeof defaults);
}

static gad_code check_options(const gad_recorder_options *options, gad_error *error) {
  if (options->every < 1) {
    return gad_fail(error, GAD_ERROR_INVALID, "option every is %ld; it must be at least 1",
                    options->every);
  }
  if (options->capacity < 1 || options->capacity > MAX_CAPACITY) {
    return gad_fail(error, GAD_ERROR_INVALID, "option capacity is %zu; it must be from 1 to %d",
                    options->capacity, MAX_CAPACITY);
  }
  if ((unsigned)options->format > GAD_FORMAT_CSV) {
    return gad_fail(error, GAD_ERROR_INVALID, "option format is %d, which is no gad_format",
                    (int)options->format);
  }
  for (size_t index = 0; index < options->select_count; index++) {
    if (!options->select || !options->select[index]) {
      return gad_fail(error, GAD_ERROR_INVALID, "glob %zu of option select is null", index);
    }
  }
  return GAD_OK;
}

static bool copy_globs(gad_recorder *recorder) {
  const gad_recorder_options *options = &recorder->options;
  size_t longest = 0;
  for (size_t index = 0; index < options->select_count; index++) {
    size_t length = strlen(options->select[index]);
    longest = length > longest ? length : longest;
  }
  if (!gad_names_init(&recorder->globs, options->select_count + 1, longest + 1)) {
    return false;
  }
  for (size_t index = 0; index < options->select_count; index++) {
    gad_names_intern(&recorder->globs, options->select[index]);
  }
  return true;
}

static bool allocate_tables(gad_recorder *recorder) {
  size_t capacity = recorder->options.capacity;
  recorder->probes = calloc(capacity + SPARE_PROBE_NAMES, sizeof *recorder->probes);
  if (!recorder->probes || !copy_globs(recorder) ||
      !gad_names_init(&recorder->probe_names, capacity + SPARE_PROBE_NAMES, 64) ||
      !gad_series_init(&recorder->table, capacity)) {
    return false;
  }
  if (recorder->options.ranks) {
    recorder->gather_buffer = malloc(gad_gather_buffer_size(&recorder->table));
  }
  return !recorder->options.ranks || recorder->gather_buffer;
}

static bool is_writing_rank(const gad_recorder *recorder) {
  return !recorder->options.ranks || recorder->options.ranks->rank == 0;
}

gad_recorder *gad_recorder_create(const gad_recorder_options *given, gad_error *error) {
  gad_error own_error;
  error = error ? error : &own_error;
  gad_error_clear(error);
  gad_recorder_options options;
  gad_recorder_options_defaults(&options, sizeof options);
  if (given &&
      gad_adopt_struct(&options, sizeof options, given, "gad_recorder_options", error) != GAD_OK) {
    return NULL;
  }

  gad_recorder *recorder = NULL;
  if (check_options(&options, error) == GAD_OK) {
    recorder = calloc(1, sizeof *recorder);
    if (recorder) {
      recorder->options = options;
    }
    if (!recorder || !allocate_tables(recorder)) {
      gad_out_of_memory(error, "a recorder");
    } else if (options.path && is_writing_rank(recorder)) {
      recorder->writer = gad_writer_open(options.path, options.format, error);
    }
  }
  if (gad_ranks_agree(options.ranks, options.capacity, "creating the recorder", error) != GAD_OK) {
    gad_recorder_destroy(recorder, NULL);
    return NULL;
  }
  return recorder;
}

gad_code gad_recorder_destroy(gad_recorder *recorder, gad_error *error) {
  gad_error_clear(error);
  if (!recorder) {
    return GAD_OK;
  }
  gad_recorder *current = gad_recorder_use(NULL);
  gad_recorder_use(current == recorder ? NULL : current);
  if (recorder->writer) {
    gad_writer_close(recorder->writer, gad_recorder_first_error(recorder));
  }
  gad_code code = gad_fail(error, recorder->error.code, "%s", recorder->error.message);
  gad_names_free(&recorder->globs);
  gad_names_free(&recorder->probe_names);
  gad_series_free(&recorder->table);
  free(recorder->probes);
  free(recorder->gather_buffer);
  free(recorder);
  return code;
}

static void emit_series(gad_recorder *recorder, size_t index, Stage stage) {
  const Series *series = &recorder->table.series[index];
  Fold fold = series->folds[stage];
  const char *key = recorder->table.keys.texts[index];
  size_t meta_length = strcspn(key, "\n");
  char meta[MAX_KEY_SIZE];
  memcpy(meta, key, meta_length);
  meta[meta_length] = '\0';
  gad_series_record record = {.step = recorder->step,
                              .name = key + meta_length + 1,
                              .split = stage == STAGE_PASS ? "eval" : "train",
                              .reducer = series->reducer,
                              .value = series->reducer == GAD_MEAN ? fold.value / (double)fold.count
                                                                   : fold.value,
                              .count = fold.count,
                              .meta = meta};
  if (recorder->writer) {
    gad_writer_add(recorder->writer, &record);
  }
  if (recorder->options.on_record) {
    recorder->options.on_record(recorder->options.record_context, &record);
  }
}

// Folds a stage over the ranks, writes it and empties it.
static gad_code emit(gad_recorder *recorder, Stage stage, gad_error *error) {
  SeriesTable *table = &recorder->table;
  gad_error problem = {GAD_OK, ""};
  if (recorder->options.ranks) {
    gad_code code = gad_gather(table, stage, recorder->options.ranks, recorder->gather_buffer);
    if (code != GAD_OK) {
      gad_fail(&problem, code, "cannot fold series over the ranks: %s", gad_code_text(code));
    }
  }
  for (size_t index = 0; is_writing_rank(recorder) && index < table->keys.count; index++) {
    if (table->series[index].folds[stage].count > 0) {
      emit_series(recorder, index, stage);
    }
  }
  gad_series_discard(table, stage);
  if (recorder->writer) {
    gad_writer_flush(recorder->writer, &problem);
  }
  if (problem.code != GAD_OK) {
    gad_fail(gad_recorder_first_error(recorder), problem.code, "%s", problem.message);
    gad_fail(error, problem.code, "%s", problem.message);
  }
  return problem.code;
}

void gad_recorder_begin_step(gad_recorder *recorder, long step) {
  if (recorder) {
    recorder->step = step;
  }
}

gad_code gad_recorder_flush(gad_recorder *recorder) {
  return recorder ? emit(recorder, STAGE_STEP, NULL) : GAD_OK;
}

gad_code gad_evaluate(gad_recorder *recorder, size_t batch_count,
                      int (*batch)(void *context, size_t index), void *context, gad_error *error) {
  gad_error own_error;
  error = error ? error : &own_error;
  gad_error_clear(error);
  if (!recorder || !batch || recorder->in_pass) {
    return gad_fail(error, GAD_ERROR_INVALID,
                    "an evaluation pass needs a recorder and a function, and cannot be nested");
  }
  recorder->in_pass = true;
  SavedRecording outer = gad_recording_begin(recorder, STAGE_PASS, NULL);
  for (size_t index = 0; error->code == GAD_OK && index < batch_count; index++) {
    int code = batch(context, index);
    if (code != 0) {
      gad_fail(error, GAD_ERROR_CALLBACK, "batch %zu of an evaluation pass returned %d", index,
               code);
    }
  }
  gad_recording_end(outer);
  recorder->in_pass = false;
  if (gad_ranks_agree(recorder->options.ranks, 0, "an evaluation pass", error) != GAD_OK) {
    gad_series_discard(&recorder->table, STAGE_PASS);
    return error->code;
  }
  return emit(recorder, STAGE_PASS, error);
}

void gad_recorder_keep(gad_recorder *recorder, Stage stage) {
  if (recorder) {
    gad_series_keep(&recorder->table, stage);
  }
}

void gad_recorder_discard(gad_recorder *recorder, Stage stage) {
  if (recorder) {
    gad_series_discard(&recorder->table, stage);
  }
}

const gad_ranks *gad_recorder_ranks(const gad_recorder *recorder) {
  return recorder->options.ranks;
}

const gad_error *gad_recorder_error(const gad_recorder *recorder) {
  return &recorder->error;
}

uint64_t gad_recorder_dropped(const gad_recorder *recorder) {
  return recorder->table.dropped;
}
