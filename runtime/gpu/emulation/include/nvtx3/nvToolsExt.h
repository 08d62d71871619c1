// NVTX ranges, which the emulation only counts.
#ifndef GAD_EMULATION_NVTOOLSEXT_H
#define GAD_EMULATION_NVTOOLSEXT_H

#include "../cuda_runtime.h"

inline int nvtxRangePushA(const char *) {
  return gad_emulation::counters.open_ranges++;
}

inline int nvtxRangePop() {
  gad_emulation::counters.closed_ranges++;
  return --gad_emulation::counters.open_ranges;
}

#endif
