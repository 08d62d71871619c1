// What gadc says about a run that went well.
#ifndef GADC_TOOL_DRIVER_SUMMARY_H
#define GADC_TOOL_DRIVER_SUMMARY_H

#include "tool/driver/compilation.h"
#include "tool/driver/output.h"

// The files written; with code among them, its signatures and a hint where --wrt would save work;
// and with -R, how many loops were examined and fused.
void print_summary(const Compilation *compilation, OutputList files, bool has_code, FILE *stream);
// The table of --stats.
void print_stats(const Compilation *compilation, FILE *stream);

#endif
