// What the parts of the emulation share.
#ifndef GAD_EMULATION_INTERNAL_H
#define GAD_EMULATION_INTERNAL_H

#include <cuda_runtime.h>

namespace gad_emulation {

// Remembers an error for cudaGetLastError, and returns it.
cudaError_t report(cudaError_t error);
// Queues work, which runs with device memory open when the host next waits.
cudaError_t enqueue(std::function<cudaError_t()> work);
void set_device_memory_open(bool open);

} // namespace gad_emulation

#endif
