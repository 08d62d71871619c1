// Writing records as JSON Lines or CSV.
//
// Only whole records are handed to the kernel, and a write that fails part-way is cut back, so a
// run that is killed or fills its disk leaves a file that still parses.
#ifndef GAD_RECORDER_WRITER_H
#define GAD_RECORDER_WRITER_H

#include <gad/recorder.h>

typedef struct Writer Writer;

// An earlier file lasts until the first flush, so a run that fails at once leaves it alone.
Writer *gad_writer_open(const char *path, gad_format format, gad_error *error);
// After a failure, which the next flush reports, later records are ignored.
void gad_writer_add(Writer *writer, const gad_series_record *record);
gad_code gad_writer_flush(Writer *writer, gad_error *error);
gad_code gad_writer_close(Writer *writer, gad_error *error);

#endif
