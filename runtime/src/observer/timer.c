// The phase timer. The time between two events goes to the innermost phase open between them.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "observer/observer.h"
#include "observer/phases.h"
#include "support/clock.h"
#include "support/error.h"

struct gad_timer {
  gad_observer observer;
  gad_clock clock;
  Phases phases;
  gad_phase_time times[MAX_PHASE_NAMES];
  size_t open[MAX_PHASE_DEPTH];
  size_t depth;
  int64_t last_event;
  size_t dropped;
};

static void observe(void *context, const char *phase, gad_event event) {
  gad_timer *timer = context;
  int64_t now = gad_clock_read(&timer->clock);
  size_t stored = timer->depth < MAX_PHASE_DEPTH ? timer->depth : MAX_PHASE_DEPTH;
  size_t running = stored > 0 ? timer->open[stored - 1] : NO_NAME;
  if (running != NO_NAME) {
    timer->times[running].nanoseconds += now - timer->last_event;
  }
  timer->last_event = now;
  if (event == GAD_EXIT) {
    timer->depth--;
    return;
  }
  bool has_room = timer->depth < MAX_PHASE_DEPTH;
  size_t index = has_room ? gad_names_intern(&timer->phases.names, phase) : NO_NAME;
  if (index == NO_NAME) {
    timer->dropped++;
  } else {
    timer->times[index].entries++;
  }
  if (has_room) {
    // A dropped phase's time stays with its parent, so that the times still sum to the whole.
    timer->open[timer->depth] = index == NO_NAME ? running : index;
  }
  timer->depth++;
}

gad_timer *gad_timer_create(const gad_clock *clock, gad_error *error) {
  gad_error_clear(error);
  gad_timer *timer = calloc(1, sizeof *timer);
  if (!timer || !gad_phases_init(&timer->phases)) {
    gad_timer_destroy(timer);
    return gad_out_of_memory(error, "a phase timer");
  }
  timer->observer.function = observe;
  timer->observer.context = timer;
  timer->clock = clock ? *clock : (gad_clock){0};
  return timer;
}

void gad_timer_destroy(gad_timer *timer) {
  if (timer) {
    gad_names_free(&timer->phases.names);
    free(timer);
  }
}

gad_observer *gad_timer_observer(gad_timer *timer) {
  return timer ? &timer->observer : NULL;
}

void gad_timer_reset(gad_timer *timer) {
  memset(timer->times, 0, sizeof timer->times);
  timer->dropped = 0;
  if (timer->depth > 0) {
    timer->last_event = gad_clock_read(&timer->clock);
  }
}

gad_code gad_timer_filter(gad_timer *timer, const char *const *phases, size_t count) {
  return gad_phases_filter(&timer->phases, phases, count);
}

// All zero unless the phase has run, and passes the filter.
static gad_phase_time reported(const gad_timer *timer, size_t index) {
  if (index == NO_NAME || !gad_phases_keep(&timer->phases, index)) {
    return (gad_phase_time){0};
  }
  gad_phase_time time = timer->times[index];
  time.phase = time.entries > 0 || time.nanoseconds > 0 ? timer->phases.names.texts[index] : NULL;
  return time;
}

size_t gad_timer_count(const gad_timer *timer) {
  size_t count = 0;
  for (size_t index = 0; index < timer->phases.names.count; index++) {
    count += reported(timer, index).phase != NULL;
  }
  return count;
}

size_t gad_timer_dropped(const gad_timer *timer) {
  return timer->dropped;
}

gad_phase_time gad_timer_at(const gad_timer *timer, size_t index) {
  for (size_t name = 0; name < timer->phases.names.count; name++) {
    gad_phase_time time = reported(timer, name);
    if (time.phase && index-- == 0) {
      return time;
    }
  }
  return (gad_phase_time){0};
}

gad_phase_time gad_timer_find(const gad_timer *timer, const char *phase) {
  return reported(timer, phase ? gad_names_find(&timer->phases.names, phase) : NO_NAME);
}

static int by_falling_time(const void *left, const void *right) {
  const gad_phase_time *first = left, *second = right;
  int order =
      (first->nanoseconds < second->nanoseconds) - (first->nanoseconds > second->nanoseconds);
  return order != 0 ? order : strcmp(first->phase, second->phase);
}

static void print_time(FILE *stream, int64_t nanoseconds, int64_t total) {
  fprintf(stream, " %12.1fus %7.2f%%\n", (double)nanoseconds * 1e-3,
          total > 0 ? 100 * (double)nanoseconds / (double)total : 0);
}

gad_code gad_timer_print(const gad_timer *timer, FILE *stream) {
  gad_phase_time rows[MAX_PHASE_NAMES];
  size_t count = 0;
  int width = (int)strlen("TOTAL");
  int64_t total = 0;
  for (size_t name = 0; name < timer->phases.names.count; name++) {
    gad_phase_time time = reported(timer, name);
    if (time.phase) {
      rows[count++] = time;
      width = (int)strlen(time.phase) > width ? (int)strlen(time.phase) : width;
      total += time.nanoseconds;
    }
  }
  qsort(rows, count, sizeof *rows, by_falling_time);
  fprintf(stream, "%-*s %10s %14s %8s\n", width, "Name", "Count", "Own time", "Share");
  for (size_t index = 0; index < count; index++) {
    fprintf(stream, "%-*s %10" PRIu64, width, rows[index].phase, rows[index].entries);
    print_time(stream, rows[index].nanoseconds, total);
  }
  fprintf(stream, "%-*s %10s", width, "TOTAL", "");
  print_time(stream, total, total);
  return gad_finish_printing(stream);
}
