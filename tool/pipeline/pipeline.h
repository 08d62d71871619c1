// Runs the passes between lowering and emission.
#ifndef GADC_TOOL_PIPELINE_PIPELINE_H
#define GADC_TOOL_PIPELINE_PIPELINE_H

#include "diagnostics/diagnostics.h"
#include "tool/request.h"

// What --dump-ir takes: each pass and stage in order, and then the analyses.
StringList pipeline_dump_names(Arena *arena);

// Adds one entry to `product` for each mode. The request's function must be lowered, and is left
// as it was. False after reporting errors.
bool pipeline_run(Module *module, const Request *request, const Settings *settings,
                  Diagnostics *diagnostics, Product *product);

#endif
