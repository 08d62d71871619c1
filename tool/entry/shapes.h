// What the formulas alone say of the way that an array is touched.
#ifndef GADC_TOOL_ENTRY_SHAPES_H
#define GADC_TOOL_ENTRY_SHAPES_H

#include "tool/entry/reaches.h"

// Whether an argument is touched from its start up to `bytes` with no gap, and not below its start.
// `merged` are the accesses, touched throughout.
bool is_filled(Pieces *pieces, const Piece *piece, ReachList accesses, ReachList merged,
               const Polynomial *bytes);
// Whether a formula takes an access to an argument below its start, as in x[i - lag].
bool dips_below_start(Pieces *pieces, const Piece *piece, ReachList accesses);
// Sets the period of a span whose subscripts all step by one amount and leave gaps, as in
// x[step * i].
void find_period(Pieces *pieces, Span *span, ReachList accesses);

#endif
