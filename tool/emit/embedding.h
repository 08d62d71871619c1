// The sources as --embed joins them, for a program that has no derivative.
#ifndef GADC_TOOL_EMIT_EMBEDDING_H
#define GADC_TOOL_EMIT_EMBEDDING_H

#include "tool/emit/emit.h"

void emit_embedded(Module *module, const EmitOptions *options, FILE *stream);

#endif
