#include "search/visits.h"

struct Visits {
  Visit *ring;
  size_t capacity;
  size_t count;
  size_t next;
};

Visits *gad_visits_create(Vectors *vectors, const gad_options *options) {
  Visits *visits = gad_new_host(vectors, 1, sizeof *visits);
  if (visits) {
    visits->capacity = 128 + 2 * (size_t)(options->max_trials + options->max_halvings);
    visits->ring = gad_new_host(vectors, visits->capacity, sizeof(Visit));
  }
  return visits;
}

void gad_visits_clear(Visits *visits) {
  visits->count = visits->next = 0;
}

void gad_visits_add(Visits *visits, Visit visit) {
  visits->ring[visits->next++] = visit;
  visits->count = visits->next > visits->count ? visits->next : visits->count;
  visits->next %= visits->capacity;
}

static const Visit *find_latest(const Visit *first, const Visit *end, uint64_t fingerprint) {
  while (end != first) {
    if ((--end)->fingerprint == fingerprint) {
      return end;
    }
  }
  return NULL;
}

const Visit *gad_visits_find(const Visits *visits, uint64_t fingerprint) {
  const Visit *next = visits->ring + visits->next;
  const Visit *found = find_latest(visits->ring, next, fingerprint);
  return found ? found : find_latest(next, visits->ring + visits->count, fingerprint);
}
