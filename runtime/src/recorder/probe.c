// What probes call: selection, sampling, and checking a report before it is folded.
#include <fnmatch.h>
#include <string.h>

#include "recorder/recorder.h"
#include "support/error.h"

static _Thread_local Recording current;
// The recording that the runtime last began, which gad_recorder_use may have set aside.
static _Thread_local Recording begun;

SavedRecording gad_recording_begin(gad_recorder *recorder, Stage stage, const char *group) {
  SavedRecording outer = {current, begun};
  current = begun = (Recording){recorder, stage, group};
  return outer;
}

void gad_recording_end(SavedRecording outer) {
  current = outer.current;
  begun = outer.begun;
}

gad_recorder *gad_recorder_use(gad_recorder *recorder) {
  // A callback that pauses its recorder and resumes it must go on reporting to the same stage.
  gad_recorder *outer = current.recorder;
  current = recorder == begun.recorder ? begun : (Recording){recorder, STAGE_STEP, NULL};
  return outer;
}

static bool matches_a_glob(const gad_recorder *recorder, const char *name) {
  for (size_t index = 0; index < recorder->globs.count; index++) {
    if (fnmatch(recorder->globs.texts[index], name, 0) == 0) {
      return true;
    }
  }
  return false;
}

// Null when the table of names is full.
static Probe *find_probe(gad_recorder *recorder, const char *name) {
  size_t known = recorder->probe_names.count;
  size_t index = gad_names_intern(&recorder->probe_names, name);
  if (index == known) {
    recorder->probes[index].selected = matches_a_glob(recorder, name);
  }
  return index == NO_NAME ? NULL : &recorder->probes[index];
}

static bool is_sampled(const gad_recorder *recorder) {
  return current.stage == STAGE_PASS || recorder->step % recorder->options.every == 0;
}

static bool is_selected(const gad_recorder *recorder, const Probe *probe, const char *name) {
  return probe ? probe->selected : matches_a_glob(recorder, name);
}

int gad_wants(gad_probe_kind kind, const char *name) {
  gad_recorder *recorder = current.recorder;
  if (!recorder || !name) {
    return false;
  }
  return kind == GAD_PROBE_METRIC ||
         (is_sampled(recorder) && is_selected(recorder, find_probe(recorder, name), name));
}

int gad_wants_tap(const char *name) {
  return current.stage != STAGE_PASS && gad_wants(GAD_PROBE_DIAGNOSTIC, name);
}

// Returns what is wrong, or null.
static const char *make_key(Text *key, gad_probe_kind kind, const char *name, const gad_meta *meta,
                            size_t meta_count) {
  if (meta_count > GAD_MAX_META) {
    return "it has more than 8 metadata pairs";
  }
  gad_meta pairs[GAD_MAX_META + 1];
  const char *group = current.group;
  for (size_t index = 0; index < meta_count; index++) {
    if (!meta || !meta[index].key) {
      return "a metadata key is null";
    }
    pairs[index] = meta[index];
    group = strcmp(meta[index].key, "param") == 0 ? NULL : group;
  }
  if (group) {
    pairs[meta_count++] = (gad_meta){.key = "param", .text = group};
  }
  return gad_series_make_key(key, kind == GAD_PROBE_METRIC ? "" : "diagnostics/", name, pairs,
                             meta_count);
}

static gad_code refuse(gad_code code, const char *name, const char *problem) {
  gad_error *error = current.recorder ? gad_recorder_first_error(current.recorder) : NULL;
  return gad_fail(error, code, "cannot record '%.120s': %s", name, problem);
}

int gad_record_folded(gad_probe_kind kind, const char *name, double folded,
                      unsigned long long count, gad_reducer reducer, const gad_meta *meta,
                      size_t meta_count) {
  if (!name || !*name) {
    return refuse(GAD_ERROR_INVALID, "", "a probe needs a name");
  }
  if (!gad_reducer_name(reducer)) {
    return refuse(GAD_ERROR_REDUCER, name,
                  "its reducer must be GAD_MEAN, GAD_MIN, GAD_MAX or GAD_SUM");
  }
  gad_recorder *recorder = current.recorder;
  if (!recorder) {
    return GAD_OK;
  }
  static const char *const conflict = "it was recorded before with another reducer";
  Probe *probe = find_probe(recorder, name);
  if (probe && probe->reducer && probe->reducer != reducer) {
    return refuse(GAD_ERROR_REDUCER, name, conflict);
  }
  if (probe) {
    probe->reducer = reducer;
  }
  if (count == 0 ||
      (kind != GAD_PROBE_METRIC && !(is_sampled(recorder) && is_selected(recorder, probe, name)))) {
    return GAD_OK;
  }

  char buffer[MAX_KEY_SIZE];
  Text key = gad_text_in(buffer, sizeof buffer);
  const char *problem = make_key(&key, kind, name, meta, meta_count);
  if (problem) {
    return refuse(GAD_ERROR_INVALID, name, problem);
  }
  gad_code code =
      gad_series_add(&recorder->table, key.data, reducer, current.stage, (Fold){folded, count});
  return (int)(code == GAD_ERROR_REDUCER ? refuse(code, name, conflict) : code);
}

int gad_record(const char *name, double value, gad_reducer reducer, const gad_meta *meta,
               size_t meta_count) {
  return gad_record_folded(GAD_PROBE_DIAGNOSTIC, name, value, 1, reducer, meta, meta_count);
}

int gad_record_metric(const char *name, double value, gad_reducer reducer, const gad_meta *meta,
                      size_t meta_count) {
  return gad_record_folded(GAD_PROBE_METRIC, name, value, 1, reducer, meta, meta_count);
}
