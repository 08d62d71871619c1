// Draws an optimizer's convergence, and any residuals, as SVG.
#ifndef GADC_TOOL_RUN_FIT_PLOT_H
#define GADC_TOOL_RUN_FIT_PLOT_H

#include <stdio.h>

#include "tool/run/runner/protocol.h"

typedef struct {
  const char *title; // It must need no escaping in XML.
  const gad_run_sample *samples;
  size_t sample_count;
  const double *residuals;
  size_t residual_count;
} Plot;

void plot_fit(const Plot *plot, FILE *stream);

#endif
