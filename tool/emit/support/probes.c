// What libgad defines for run-time diagnostics.

// piece: wants
#include <gad/diagnostics.h>

// piece: wants_tap
#include <gad/diagnostics.h>

// piece: record_folded
#include <gad/diagnostics.h>

// piece: recorder_use
#include <gad/recorder.h>
