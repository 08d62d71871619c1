#include <stdlib.h>
// field: gad_records journal;
// finish: context->journal.at = context->journal.end = 0;
// free: free(context->journal.bytes);

/* The journal. A record is an address and a size, the bytes that were there, and the size again,
   so that it can be read in both directions. Those from `at` on have been undone. */
typedef struct {
  char *bytes;
  size_t at, end, room;
} gad_records;

typedef struct {
  char *address;
  size_t size;
} gad_record_head;
