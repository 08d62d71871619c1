// Builds a run's CUDA code: with nvcc if there is a GPU, else for the host emulation.
#ifndef GADC_TOOL_DRIVER_RUN_BUILD_CUDA_H
#define GADC_TOOL_DRIVER_RUN_BUILD_CUDA_H

#include "tool/driver/run/run.h"
#include "tool/emit/emit.h"

// Adds a shared library with the product's entries to `link`. False after reporting errors.
bool add_cuda_library(const Run *run, const Product *product, const EmitOptions *options,
                      StringList *link);

#endif
