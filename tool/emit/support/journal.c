#include <string.h>

/* Records the bytes at `address`, and drops the records that have been undone. */
static inline void gad_journal(gad_context *context, void *address, size_t bytes) {
  gad_records *journal = &context->journal;
  gad_record_head record = {address, bytes};
  size_t end = journal->at + sizeof record + bytes + sizeof bytes;
  if (!bytes) {
    return;
  }
  if (end > journal->room) {
    journal->bytes = gad_grown(context, journal->bytes, &journal->room, end, 1);
  }
  char *place = journal->bytes + journal->at;
  memcpy(place, &record, sizeof record);
  memcpy(place + sizeof record, address, bytes);
  memcpy(place + sizeof record + bytes, &bytes, sizeof bytes);
  journal->at = journal->end = end;
}
