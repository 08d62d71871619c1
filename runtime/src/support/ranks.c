#include "support/ranks.h"

#include "support/error.h"

gad_code gad_ranks_agree(const gad_ranks *ranks, uint64_t signature, const char *what,
                         gad_error *error) {
  if (!ranks) {
    return error->code;
  }
  uint64_t expected = signature;
  bool exchanged = ranks->broadcast(ranks, &expected, sizeof expected);
  double votes[] = {error->code != GAD_OK, expected != signature};
  exchanged = exchanged && ranks->sum(ranks, votes, 2);
  if (error->code != GAD_OK) {
    return error->code;
  }
  if (!exchanged) {
    return gad_fail(error, GAD_ERROR_COMMUNICATION, "the ranks could not communicate about %s",
                    what);
  }
  if (votes[0] > 0) {
    return gad_fail(error, GAD_ERROR_COMMUNICATION, "%s failed on another rank", what);
  }
  if (votes[1] > 0) {
    return gad_fail(error, GAD_ERROR_INVALID, "the ranks' sizes or options differ for %s", what);
  }
  return GAD_OK;
}
