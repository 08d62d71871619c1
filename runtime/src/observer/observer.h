// The inside of an observer, and how the runtime reports its own phases.
#ifndef GAD_OBSERVER_OBSERVER_H
#define GAD_OBSERVER_OBSERVER_H

#include <gad/observer.h>

// How deep gad_phase_begin can nest. Supplied observers size their stacks by it too.
enum { MAX_PHASE_DEPTH = 256 };

typedef struct OpenPhase {
  const char *name;
  bool by_user; // Begun by gad_phase_begin, so gad_phase_end may end it.
} OpenPhase;

struct gad_observer {
  gad_observer_fn *function;
  void *context;
  void (*destroy)(void *context); // Optional.
  size_t depth;                   // May exceed what `open` holds.
  OpenPhase open[MAX_PHASE_DEPTH];
};

void gad_observer_push(gad_observer *observer, const char *phase, bool by_user);
// Ends the innermost phase that gad_phase_begin did not begin, after any left open inside it.
void gad_observer_pop(gad_observer *observer, const char *phase);

static inline void gad_enter(gad_observer *observer, const char *phase) {
  if (observer) {
    gad_observer_push(observer, phase, false);
  }
}

static inline void gad_exit(gad_observer *observer, const char *phase) {
  if (observer) {
    gad_observer_pop(observer, phase);
  }
}

// Flushes `stream`, and says whether everything written to it arrived.
gad_code gad_finish_printing(FILE *stream);

#endif
