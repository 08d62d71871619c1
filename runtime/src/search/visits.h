// The points evaluated lately, by fingerprint, so that none is evaluated twice.
//
// Different step lengths reach the same point more often than one would think: rounding merges tiny
// steps, and a box sends long ones to the same corner.
#ifndef GAD_SEARCH_VISITS_H
#define GAD_SEARCH_VISITS_H

#include "optimizer/optimizer.h"

typedef struct Visit {
  uint64_t fingerprint;
  double value; // NaN if it or the gradient was not finite.
  bool had_gradient;
} Visit;

// Has room for a search, its retry, and at least 128 earlier points.
Visits *gad_visits_create(Vectors *vectors, const gad_options *options);
void gad_visits_clear(Visits *visits);
void gad_visits_add(Visits *visits, Visit visit);
// The latest visit to a point, or null.
const Visit *gad_visits_find(const Visits *visits, uint64_t fingerprint);

#endif
