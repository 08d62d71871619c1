// Runs the passes between lowering and emission.
#ifndef GADC_TOOL_PIPELINE_H
#define GADC_TOOL_PIPELINE_H

#include "diagnostics/diagnostics.h"
#include "tool/request.h"

// The names that --dump-ir takes, in order, ending with null.
extern const char *const pipeline_passes[];

// Adds one entry to `product` for each mode. The request's function must be lowered, and is left
// as it was. False after reporting errors.
bool pipeline_run(Module *module, const Request *request, const Settings *settings,
                  Diagnostics *diagnostics, Product *product);

#endif
