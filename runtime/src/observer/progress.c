// The progress line.
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "observer/observer.h"
#include "support/clock.h"
#include "support/error.h"

typedef struct Progress {
  FILE *stream;
  double interval;
  bool terminal;
  bool shown;
  long count;
  int64_t start_time;
  double last_seconds;
} Progress;

static void observe(void *context, const char *phase, gad_event event) {
  Progress *progress = context;
  if (event != GAD_ENTER || strcmp(phase, GAD_PHASE_GRADIENT) != 0) {
    return;
  }
  int64_t now = gad_monotonic_nanoseconds();
  if (progress->count++ == 0) {
    progress->start_time = now;
  }
  // The first interval passes in silence, so a short run prints nothing.
  double seconds = (double)(now - progress->start_time) * 1e-9;
  if (seconds - progress->last_seconds < progress->interval) {
    return;
  }
  progress->last_seconds = seconds;
  progress->shown = true;
  fprintf(progress->stream, "%sgradient %ld, %.1f s%s", progress->terminal ? "\r" : "",
          progress->count, seconds, progress->terminal ? "\033[K" : "\n");
  fflush(progress->stream);
}

static void destroy(void *context) {
  Progress *progress = context;
  if (progress->terminal && progress->shown) {
    fputs("\r\033[K", progress->stream);
    fflush(progress->stream);
  }
  free(progress);
}

gad_observer *gad_progress_create(FILE *stream, double interval_seconds, gad_error *error) {
  if (!stream || !(interval_seconds >= 0)) {
    gad_fail(error, GAD_ERROR_INVALID, "a progress line needs a stream, and an interval >= 0");
    return NULL;
  }
  Progress *progress = malloc(sizeof *progress);
  gad_observer *observer = progress ? gad_observer_create(observe, progress, error) : NULL;
  if (!observer) {
    free(progress);
    return gad_out_of_memory(error, "a progress line");
  }
  *progress = (Progress){
      .stream = stream, .interval = interval_seconds, .terminal = isatty(fileno(stream)) == 1};
  observer->destroy = destroy;
  return observer;
}
