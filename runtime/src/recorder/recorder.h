// The inside of a recorder, and what the optimizer asks of one.
#ifndef GAD_RECORDER_RECORDER_H
#define GAD_RECORDER_RECORDER_H

#include "recorder/series.h"
#include "recorder/writer.h"

// What is known of a probe's name.
typedef struct Probe {
  bool selected;
  gad_reducer reducer; // Zero until it first records.
} Probe;

struct gad_recorder {
  gad_recorder_options options;
  Names globs;
  Names probe_names;
  Probe *probes;
  SeriesTable table;
  Writer *writer;
  char *gather_buffer;
  long step;
  bool in_pass;
  gad_error error;
};

// Where the calling thread's probes report.
typedef struct Recording {
  gad_recorder *recorder;
  Stage stage;
  const char *group; // If set, added to every series as "param".
} Recording;

typedef struct SavedRecording {
  Recording current;
  Recording begun;
} SavedRecording;

// Returns what it interrupts, for gad_recording_end. `recorder` may be null.
SavedRecording gad_recording_begin(gad_recorder *recorder, Stage stage, const char *group);
void gad_recording_end(SavedRecording outer);

static inline Stage gad_trial_stage(int slot) {
  return slot == 0 ? STAGE_TRIAL_0 : STAGE_TRIAL_1;
}

// Both accept a null recorder.
void gad_recorder_keep(gad_recorder *recorder, Stage stage);
void gad_recorder_discard(gad_recorder *recorder, Stage stage);

const gad_ranks *gad_recorder_ranks(const gad_recorder *recorder);

// Where to write an error: the recorder's own, unless that already holds the first.
static inline gad_error *gad_recorder_first_error(gad_recorder *recorder) {
  return recorder->error.code == GAD_OK ? &recorder->error : NULL;
}

#endif
