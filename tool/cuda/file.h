// Writes what the CUDA target made.
#ifndef GADC_TOOL_CUDA_FILE_H
#define GADC_TOOL_CUDA_FILE_H

#include "tool/emit/emit.h"

void emit_cuda_source(Module *module, const Product *product, const EmitOptions *options,
                      FILE *stream);
// Follows `emit_header`, with the functions that take device pointers.
void emit_cuda_header(Module *module, const Product *product, const EmitOptions *options,
                      FILE *stream);

#endif
