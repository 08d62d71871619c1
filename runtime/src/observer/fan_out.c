// One observer that passes events on to several.
#include <stdlib.h>

#include "observer/observer.h"
#include "support/error.h"

typedef struct FanOut {
  size_t count;
  gad_observer *observers[];
} FanOut;

static void observe(void *context, const char *phase, gad_event event) {
  FanOut *fan_out = context;
  for (size_t index = 0; index < fan_out->count; index++) {
    if (event == GAD_ENTER) {
      gad_enter(fan_out->observers[index], phase);
    } else {
      gad_exit(fan_out->observers[fan_out->count - 1 - index], phase);
    }
  }
}

gad_observer *gad_fan_out_create(gad_observer *const *observers, size_t count, gad_error *error) {
  if ((!observers && count > 0) || count > SIZE_MAX / 2 / sizeof *observers) {
    gad_fail(error, GAD_ERROR_INVALID, "a fan-out needs an array of %zu observers", count);
    return NULL;
  }
  FanOut *fan_out = malloc(sizeof *fan_out + count * sizeof *observers);
  gad_observer *observer = fan_out ? gad_observer_create(observe, fan_out, error) : NULL;
  if (!observer) {
    free(fan_out);
    return gad_out_of_memory(error, "a fan-out");
  }
  fan_out->count = count;
  for (size_t index = 0; index < count; index++) {
    fan_out->observers[index] = observers[index];
  }
  observer->destroy = free;
  return observer;
}
