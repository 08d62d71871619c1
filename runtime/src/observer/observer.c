#include "observer/observer.h"

#include <stdlib.h>
#include <string.h>

#include "support/error.h"

gad_observer *gad_observer_create(gad_observer_fn *function, void *context, gad_error *error) {
  gad_error_clear(error);
  if (!function) {
    gad_fail(error, GAD_ERROR_INVALID, "an observer needs a function");
    return NULL;
  }
  gad_observer *observer = calloc(1, sizeof *observer);
  if (!observer) {
    return gad_out_of_memory(error, "an observer");
  }
  observer->function = function;
  observer->context = context;
  return observer;
}

void gad_observer_destroy(gad_observer *observer) {
  if (observer && observer->destroy) {
    observer->destroy(observer->context);
  }
  free(observer);
}

void gad_observer_push(gad_observer *observer, const char *phase, bool by_user) {
  if (observer->depth < MAX_PHASE_DEPTH) {
    observer->open[observer->depth] = (OpenPhase){phase, by_user};
  }
  observer->depth++;
  observer->function(observer->context, phase, GAD_ENTER);
}

// The innermost phase's name, if gad_phase_begin began it.
static const char *open_user_phase(const gad_observer *observer) {
  if (observer->depth == 0 || observer->depth > MAX_PHASE_DEPTH) {
    return NULL;
  }
  const OpenPhase *innermost = &observer->open[observer->depth - 1];
  return innermost->by_user ? innermost->name : NULL;
}

static void leave(gad_observer *observer, const char *phase) {
  observer->depth--;
  observer->function(observer->context, phase, GAD_EXIT);
}

void gad_observer_pop(gad_observer *observer, const char *phase) {
  for (const char *left; (left = open_user_phase(observer)) != NULL;) {
    leave(observer, left);
  }
  leave(observer, phase);
}

gad_code gad_phase_begin(gad_observer *observer, const char *name) {
  if (!name) {
    return GAD_ERROR_INVALID;
  }
  if (observer && observer->depth >= MAX_PHASE_DEPTH) {
    return GAD_ERROR_CAPACITY;
  }
  if (observer) {
    gad_observer_push(observer, name, true);
  }
  return GAD_OK;
}

gad_code gad_phase_end(gad_observer *observer, const char *name) {
  if (!name) {
    return GAD_ERROR_INVALID;
  }
  if (!observer) {
    return GAD_OK;
  }
  const char *innermost = open_user_phase(observer);
  if (!innermost || strcmp(innermost, name) != 0) {
    return GAD_ERROR_ORDER;
  }
  leave(observer, innermost);
  return GAD_OK;
}

int gad_phase_run(gad_observer *observer, const char *name, int (*function)(void *context),
                  void *context) {
  observer = name ? observer : NULL;
  gad_enter(observer, name);
  int result = function(context);
  gad_exit(observer, name);
  return result;
}

gad_code gad_finish_printing(FILE *stream) {
  return fflush(stream) == 0 && !ferror(stream) ? GAD_OK : GAD_ERROR_IO;
}
