// Carries derivatives along with the bytes of floats, wherever the program moves them as integers
// or in pieces.
//
// At run time each byte of the memory concerned has a tag, which says what float or pointer it is
// part of (emit/support/byte_tracing.c). Each integer that may be made of such bytes has a word of
// tags beside it. The first read of a float's bytes copies that float to an array, and a write that
// makes it whole again copies it back from there. Those are ordinary loads and stores, so every
// mode of differentiation follows them. Loading a float that is not whole is a run-time error.
#ifndef GADC_TOOL_SIMPLIFY_BYTE_TRACING_H
#define GADC_TOOL_SIMPLIFY_BYTE_TRACING_H

#include "analyses/activity.h"
#include "tool/decisions.h"

// `root` is normalized. Returns false if it reported an error.
bool trace_bytes(const Context *context, Function *root, InputList inputs);

#endif
