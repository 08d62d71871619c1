// Timestamped events, kept in memory and written afterwards in Chrome's trace format.
#include <inttypes.h>
#include <stdlib.h>

#include "observer/observer.h"
#include "observer/phases.h"
#include "support/clock.h"
#include "support/error.h"
#include "support/text.h"

typedef struct TraceEvent {
  const char *phase;
  gad_event event;
  int64_t time;
} TraceEvent;

struct gad_chrome_trace {
  gad_observer observer;
  gad_clock clock;
  int rank;
  Phases phases;
  TraceEvent *events;
  size_t capacity;
  size_t count;
  size_t open;         // Kept phases whose exits are still to come.
  size_t open_dropped; // Dropped ones, all inside those.
  size_t dropped;
};

// Room is reserved for the exit of every phase kept, so a full trace is still balanced.
static void observe(void *context, const char *phase, gad_event event) {
  gad_chrome_trace *trace = context;
  bool enters = event == GAD_ENTER;
  size_t name = gad_names_intern(&trace->phases.names, phase);
  if (trace->open_dropped > 0 ||
      (enters && (name == NO_NAME || trace->count + trace->open + 2 > trace->capacity))) {
    trace->open_dropped = enters ? trace->open_dropped + 1 : trace->open_dropped - 1;
    trace->dropped++;
    return;
  }
  trace->open = enters ? trace->open + 1 : trace->open - 1;
  trace->events[trace->count++] =
      (TraceEvent){trace->phases.names.texts[name], event, gad_clock_read(&trace->clock)};
}

gad_chrome_trace *gad_chrome_trace_create(size_t capacity, int rank, const gad_clock *clock,
                                          gad_error *error) {
  gad_error_clear(error);
  if (capacity < 2) {
    gad_fail(error, GAD_ERROR_INVALID, "a Chrome trace needs room for at least two events");
    return NULL;
  }
  gad_chrome_trace *trace = calloc(1, sizeof *trace);
  if (trace) {
    trace->events = calloc(capacity, sizeof *trace->events);
  }
  if (!trace || !trace->events || !gad_phases_init(&trace->phases)) {
    gad_chrome_trace_destroy(trace);
    return gad_out_of_memory(error, "a Chrome trace");
  }
  trace->observer.function = observe;
  trace->observer.context = trace;
  trace->clock = clock ? *clock : (gad_clock){0};
  trace->rank = rank;
  trace->capacity = capacity;
  return trace;
}

void gad_chrome_trace_destroy(gad_chrome_trace *trace) {
  if (trace) {
    gad_names_free(&trace->phases.names);
    free(trace->events);
    free(trace);
  }
}

gad_observer *gad_chrome_trace_observer(gad_chrome_trace *trace) {
  return trace ? &trace->observer : NULL;
}

size_t gad_chrome_trace_dropped(const gad_chrome_trace *trace) {
  return trace->dropped;
}

gad_code gad_chrome_trace_write(const gad_chrome_trace *trace, FILE *stream) {
  size_t buffer_size = 6 * trace->phases.names.pool_used + 3;
  char *buffer = malloc(buffer_size);
  if (!buffer) {
    return GAD_ERROR_MEMORY;
  }
  fputs("{\"traceEvents\":[", stream);
  for (size_t index = 0; index < trace->count; index++) {
    const TraceEvent *event = &trace->events[index];
    Text name = gad_text_in(buffer, buffer_size);
    gad_text_add_json_string(&name, event->phase);
    // Microseconds, printed as integers so that the locale has no say.
    int64_t elapsed = event->time - trace->events[0].time;
    fprintf(stream, "%s\n{\"name\":%s,\"ph\":\"%c\",\"ts\":%" PRId64 ".%03d,\"pid\":%d,\"tid\":0}",
            index > 0 ? "," : "", name.data, event->event == GAD_ENTER ? 'B' : 'E', elapsed / 1000,
            abs((int)(elapsed % 1000)), trace->rank);
  }
  fprintf(stream, "\n],\"otherData\":{\"dropped\":%zu}}\n", trace->dropped);
  free(buffer);
  return gad_finish_printing(stream);
}
