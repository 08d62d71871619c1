// Optimizing on a GPU, with parameters, gradients and the optimizer's state all in its memory.
//
// Give the result of gad_cuda_create to gad_options.device, and add device pointers to the problem.
// Callbacks then receive device pointers and the stream. They queue their work on that stream, and
// need wait only for the value, which they return on the host.
#ifndef GAD_CUDA_H
#define GAD_CUDA_H

#include <gad/base.h>
#include <gad/observer.h>

// Uses the calling thread's current GPU. `stream` is a cudaStream_t; null is the default stream.
GAD_API gad_device *gad_cuda_create(void *stream, gad_error *error);
// After the optimizers that use it.
GAD_API void gad_cuda_destroy(gad_device *device);

// The first CUDA call that failed, or an error whose code is GAD_OK. A failed device stays failed.
GAD_API const gad_error *gad_cuda_error(const gad_device *device);

// Waits for the stream of a gad_device. It fits gad_clock.synchronize.
GAD_API void gad_cuda_synchronize(void *device);

// A gad_observer_fn that makes each phase an NVTX range. It ignores its context.
GAD_API void gad_nvtx_observe(void *context, const char *phase, gad_event event);

#endif
