#include "observer/phases.h"

#include <string.h>

bool gad_phases_init(Phases *phases) {
  return gad_names_init(&phases->names, MAX_PHASE_NAMES, 64);
}

gad_code gad_phases_filter(Phases *phases, const char *const *names, size_t count) {
  bool kept[MAX_PHASE_NAMES] = {false};
  for (size_t index = 0; index < count; index++) {
    if (!names || !names[index]) {
      return GAD_ERROR_INVALID;
    }
    size_t phase = gad_names_intern(&phases->names, names[index]);
    if (phase == NO_NAME) {
      return GAD_ERROR_CAPACITY;
    }
    kept[phase] = true;
  }
  memcpy(phases->kept, kept, sizeof kept);
  phases->filtered = count > 0;
  return GAD_OK;
}
