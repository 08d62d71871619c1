// Observers: functions told when each phase of a run begins and ends.
//
// Every enter gets exactly one exit, pairs nest, and observing never changes a result. A null
// observer is valid everywhere, and observes nothing.
#ifndef GAD_OBSERVER_H
#define GAD_OBSERVER_H

#include <stdio.h>

#include <gad/base.h>

#define GAD_PHASE_OBJECTIVE "objective"
#define GAD_PHASE_GRADIENT "gradient"
#define GAD_PHASE_HESSIAN "hessian"
#define GAD_PHASE_RETRACTION "retraction_application"
#define GAD_PHASE_ALLREDUCE "allreduce"

typedef enum gad_event { GAD_ENTER, GAD_EXIT } gad_event;
typedef void gad_observer_fn(void *context, const char *phase, gad_event event);

GAD_API gad_observer *gad_observer_create(gad_observer_fn *function, void *context,
                                          gad_error *error);
// Enters the observers in order and exits them in reverse. They must outlive the result.
GAD_API gad_observer *gad_fan_out_create(gad_observer *const *observers, size_t count,
                                         gad_error *error);
// A heartbeat on entering `gradient`, at most once in `interval_seconds`. On a terminal it redraws
// one line, which gad_observer_destroy erases.
GAD_API gad_observer *gad_progress_create(FILE *stream, double interval_seconds, gad_error *error);
// Only for observers made by a `_create` function that returns a gad_observer.
GAD_API void gad_observer_destroy(gad_observer *observer);

// User phases. `name` must last until the phase ends. Only the innermost open phase can be ended;
// one left open inside a callback is closed with the phase around it.
GAD_API gad_code gad_phase_begin(gad_observer *observer, const char *name);
GAD_API gad_code gad_phase_end(gad_observer *observer, const char *name);
// Returns what `function` returns.
GAD_API int gad_phase_run(gad_observer *observer, const char *name, int (*function)(void *context),
                          void *context);

// Where timing observers get the time. A null gad_clock, or a null `now`, is the monotonic clock.
typedef struct gad_clock {
  int64_t (*now)(void *context); // Non-decreasing nanoseconds.
  void *now_context;
  void (*synchronize)(void *context); // Optional: runs before every reading.
  void *synchronize_context;
} gad_clock;

// The event log: the first `capacity` events, in order.
typedef struct gad_event_log gad_event_log;

typedef struct gad_logged_event {
  const char *phase; // Null when the index is out of range.
  gad_event event;
} gad_logged_event;

GAD_API gad_event_log *gad_event_log_create(size_t capacity, gad_error *error);
GAD_API void gad_event_log_destroy(gad_event_log *log);
GAD_API gad_observer *gad_event_log_observer(gad_event_log *log);
GAD_API void gad_event_log_reset(gad_event_log *log);
// From now on keeps only these phases; a count of 0 keeps all. Not while a phase is open.
GAD_API gad_code gad_event_log_filter(gad_event_log *log, const char *const *phases, size_t count);
GAD_API size_t gad_event_log_count(const gad_event_log *log);
GAD_API size_t gad_event_log_dropped(const gad_event_log *log);
GAD_API gad_logged_event gad_event_log_at(const gad_event_log *log, size_t index);
GAD_API gad_code gad_event_log_print(const gad_event_log *log, FILE *stream);

// The phase timer: entries and exclusive time by phase name.
typedef struct gad_timer gad_timer;

typedef struct gad_phase_time {
  const char *phase; // Null when there is no such phase.
  uint64_t entries;
  int64_t nanoseconds;
} gad_phase_time;

GAD_API gad_timer *gad_timer_create(const gad_clock *clock, gad_error *error);
GAD_API void gad_timer_destroy(gad_timer *timer);
GAD_API gad_observer *gad_timer_observer(gad_timer *timer);
GAD_API void gad_timer_reset(gad_timer *timer);
// Reports only these phases, whose times do not change; a count of 0 reports all.
GAD_API gad_code gad_timer_filter(gad_timer *timer, const char *const *phases, size_t count);
GAD_API size_t gad_timer_count(const gad_timer *timer);
GAD_API size_t gad_timer_dropped(const gad_timer *timer);
GAD_API gad_phase_time gad_timer_at(const gad_timer *timer, size_t index);
GAD_API gad_phase_time gad_timer_find(const gad_timer *timer, const char *phase);
GAD_API gad_code gad_timer_print(const gad_timer *timer, FILE *stream);

// A Chrome trace, for Perfetto or chrome://tracing. `rank` becomes the process id.
typedef struct gad_chrome_trace gad_chrome_trace;

GAD_API gad_chrome_trace *gad_chrome_trace_create(size_t capacity, int rank, const gad_clock *clock,
                                                  gad_error *error);
GAD_API void gad_chrome_trace_destroy(gad_chrome_trace *trace);
GAD_API gad_observer *gad_chrome_trace_observer(gad_chrome_trace *trace);
GAD_API size_t gad_chrome_trace_dropped(const gad_chrome_trace *trace);
GAD_API gad_code gad_chrome_trace_write(const gad_chrome_trace *trace, FILE *stream);

#endif
