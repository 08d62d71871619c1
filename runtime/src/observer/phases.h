// The phase names that an observer has met, and which of them a filter keeps.
#ifndef GAD_OBSERVER_PHASES_H
#define GAD_OBSERVER_PHASES_H

#include "support/names.h"

enum { MAX_PHASE_NAMES = 256 };

typedef struct Phases {
  Names names;
  bool filtered;
  bool kept[MAX_PHASE_NAMES];
} Phases;

// Requires zeroed memory. Free it through `names`.
bool gad_phases_init(Phases *phases);
// A count of 0 keeps all. On failure the filter stays as it was.
gad_code gad_phases_filter(Phases *phases, const char *const *names, size_t count);

static inline bool gad_phases_keep(const Phases *phases, size_t index) {
  return !phases->filtered || (index != NO_NAME && phases->kept[index]);
}

#endif
