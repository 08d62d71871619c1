// The event log.
#include <stdlib.h>

#include "observer/observer.h"
#include "observer/phases.h"
#include "support/error.h"

struct gad_event_log {
  gad_observer observer;
  Phases phases;
  gad_logged_event *events;
  size_t capacity;
  size_t count;
  size_t dropped;
};

static void observe(void *context, const char *phase, gad_event event) {
  gad_event_log *log = context;
  Names *names = &log->phases.names;
  size_t index =
      log->phases.filtered ? gad_names_find(names, phase) : gad_names_intern(names, phase);
  if (!gad_phases_keep(&log->phases, index)) {
    return;
  }
  if (index == NO_NAME || log->count == log->capacity) {
    log->dropped++;
  } else {
    log->events[log->count++] = (gad_logged_event){names->texts[index], event};
  }
}

gad_event_log *gad_event_log_create(size_t capacity, gad_error *error) {
  gad_error_clear(error);
  if (capacity == 0) {
    gad_fail(error, GAD_ERROR_INVALID, "an event log needs room for at least one event");
    return NULL;
  }
  gad_event_log *log = calloc(1, sizeof *log);
  if (log) {
    log->events = calloc(capacity, sizeof *log->events);
  }
  if (!log || !log->events || !gad_phases_init(&log->phases)) {
    gad_event_log_destroy(log);
    return gad_out_of_memory(error, "an event log");
  }
  log->observer.function = observe;
  log->observer.context = log;
  log->capacity = capacity;
  return log;
}

void gad_event_log_destroy(gad_event_log *log) {
  if (log) {
    gad_names_free(&log->phases.names);
    free(log->events);
    free(log);
  }
}

gad_observer *gad_event_log_observer(gad_event_log *log) {
  return log ? &log->observer : NULL;
}

void gad_event_log_reset(gad_event_log *log) {
  log->count = log->dropped = 0;
}

gad_code gad_event_log_filter(gad_event_log *log, const char *const *phases, size_t count) {
  return log->observer.depth > 0 ? GAD_ERROR_ORDER : gad_phases_filter(&log->phases, phases, count);
}

size_t gad_event_log_count(const gad_event_log *log) {
  return log->count;
}

size_t gad_event_log_dropped(const gad_event_log *log) {
  return log->dropped;
}

gad_logged_event gad_event_log_at(const gad_event_log *log, size_t index) {
  return index < log->count ? log->events[index] : (gad_logged_event){0};
}

gad_code gad_event_log_print(const gad_event_log *log, FILE *stream) {
  int depth = 0;
  for (size_t index = 0; index < log->count; index++) {
    bool enters = log->events[index].event == GAD_ENTER;
    // A reset inside a phase leaves an exit with no enter.
    depth -= !enters && depth > 0;
    fprintf(stream, "%*s%s %s\n", 2 * depth, "", enters ? "enter" : "exit",
            log->events[index].phase);
    depth += enters;
  }
  if (log->dropped > 0) {
    fprintf(stream, "(%zu more events did not fit)\n", log->dropped);
  }
  return gad_finish_printing(stream);
}
