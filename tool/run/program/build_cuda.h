// Builds a run's CUDA code: with nvcc if there is a GPU, else for the host emulation.
#ifndef GADC_TOOL_RUN_PROGRAM_BUILD_CUDA_H
#define GADC_TOOL_RUN_PROGRAM_BUILD_CUDA_H

#include "tool/emit/emit.h"
#include "tool/run/program/run.h"

// Adds a shared library with the product's entries to `link`. False after reporting errors.
bool add_cuda_library(const Run *run, const Product *product, const EmitOptions *options,
                      StringList *link);

#endif
