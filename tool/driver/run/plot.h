// Draws an optimizer's convergence as SVG.
#ifndef GADC_TOOL_DRIVER_RUN_PLOT_H
#define GADC_TOOL_DRIVER_RUN_PLOT_H

#include <stdio.h>

#include "tool/driver/runner/protocol.h"

// `title` must need no escaping in XML.
void plot_convergence(const char *title, const gad_run_sample *samples, size_t count, FILE *stream);

#endif
