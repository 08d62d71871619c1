// The recent steps s and gradient changes y that L-BFGS remembers, in units.
#ifndef GAD_METHOD_HISTORY_H
#define GAD_METHOD_HISTORY_H

#include "vector/vectors.h"

// A ring of slots, one more than the pairs kept. The driver writes each new pair straight into the
// spare one, before it is known whether the pair will be kept.
typedef struct History {
  Vectors *vectors;
  Matrix rows; // Every slot's s, then every slot's y.
  size_t slot_count;
  size_t spare;
  size_t count;
  double *curvatures; // s'y, by slot.
  double scale;       // The pairs update this multiple of I.
} History;

// Pair 0 is the oldest.
static inline size_t gad_history_slot(const History *history, size_t pair) {
  return (history->spare + history->slot_count - history->count + pair) % history->slot_count;
}

static inline void *gad_history_step(const History *history, size_t slot) {
  return gad_at(history->vectors, history->rows.data, slot * history->rows.stride);
}

static inline void *gad_history_change(const History *history, size_t slot) {
  return gad_history_step(history, history->slot_count + slot);
}

#endif
