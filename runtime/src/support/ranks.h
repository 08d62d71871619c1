// What the core needs from a group of processes. The MPI component fills in this table, so that the
// core does not depend on MPI.
#ifndef GAD_SUPPORT_RANKS_H
#define GAD_SUPPORT_RANKS_H

#include <gad/base.h>

// Each function returns whether it succeeded.
struct gad_ranks {
  int rank;
  int count;
  // In place, with the same result on every rank.
  bool (*sum)(const gad_ranks *ranks, double *values, size_t count);
  // From rank 0.
  bool (*broadcast)(const gad_ranks *ranks, void *data, size_t size);
  bool (*send)(const gad_ranks *ranks, int target, const void *data, size_t size);
  bool (*receive)(const gad_ranks *ranks, int source, void *data, size_t capacity, size_t *size);
};

// Collective. Turns a failure on any rank, or a `signature` that differs from rank 0's, into an
// error on all, so that none is left waiting. A rank's own `error` is kept. `ranks` may be null.
gad_code gad_ranks_agree(const gad_ranks *ranks, uint64_t signature, const char *what,
                         gad_error *error);

#endif
