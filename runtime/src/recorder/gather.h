// Folding every rank's series into rank 0's.
//
// Ranks may know different series, in different orders, so they travel by key.
#ifndef GAD_RECORDER_GATHER_H
#define GAD_RECORDER_GATHER_H

#include "recorder/series.h"

size_t gad_gather_buffer_size(const SeriesTable *table);

// Collective; every rank's table must have the same capacity. It returns the first problem met, but
// goes on, so that no rank is left waiting.
gad_code gad_gather(SeriesTable *table, Stage stage, const gad_ranks *ranks, char *buffer);

#endif
