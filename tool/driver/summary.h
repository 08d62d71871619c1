// What gadc says about a run that went well.
#ifndef GADC_TOOL_DRIVER_SUMMARY_H
#define GADC_TOOL_DRIVER_SUMMARY_H

#include "tool/driver/compilation.h"
#include "tool/driver/output.h"

// The files written, their signatures, and a hint where --wrt would save work.
void print_written(const Compilation *compilation, OutputList files, FILE *stream);
// With -R: how many loops were examined and fused.
void print_loop_counts(const Compilation *compilation, FILE *stream);
// The table of --stats.
void print_stats(const Compilation *compilation, FILE *stream);

#endif
