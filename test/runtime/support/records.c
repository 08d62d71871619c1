#include "support/records.h"

static void collect(void *context, const gad_series_record *record) {
  Records *records = context;
  require(records->count < COUNT(records->items), "too many records");
  Record *copy = &records->items[records->count++];
  *copy = (Record){.step = record->step,
                   .reducer = record->reducer,
                   .value = record->value,
                   .count = record->count};
  snprintf(copy->name, sizeof copy->name, "%s", record->name);
  snprintf(copy->split, sizeof copy->split, "%s", record->split);
  snprintf(copy->meta, sizeof copy->meta, "%s", record->meta);
}

gad_recorder_options collect_into(Records *records, const char *const *glob) {
  gad_recorder_options options;
  gad_recorder_options_defaults(&options, sizeof options);
  options.select = glob;
  options.select_count = glob != NULL;
  options.on_record = collect;
  options.record_context = records;
  records->count = 0;
  return options;
}

gad_recorder *create_recorder(const gad_recorder_options *options) {
  gad_error error;
  gad_recorder *recorder = gad_recorder_create(options, &error);
  require(recorder, "%s", error.message);
  return recorder;
}

const Record *find_record(const Records *records, long step, const char *name, const char *meta) {
  for (const Record *record = records->items; record < records->items + records->count; record++) {
    if (record->step == step && strcmp(record->name, name) == 0 &&
        (!meta || strcmp(record->meta, meta) == 0)) {
      return record;
    }
  }
  return NULL;
}

const Record *get_record(const Records *records, long step, const char *name, const char *meta) {
  const Record *record = find_record(records, step, name, meta);
  require(record, "no record of %s %s at step %ld", name, meta ? meta : "", step);
  return record;
}
