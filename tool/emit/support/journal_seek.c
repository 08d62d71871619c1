#include <stdint.h>
#include <string.h>

/* Exchanges a record's bytes with memory's, and returns the record's length. */
static size_t gad_swap_record(char *place) {
  gad_record_head record;
  memcpy(&record, place, sizeof record);
  char *saved = place + sizeof record;
  for (size_t at = 0; at < record.size; at++) {
    char byte = saved[at];
    saved[at] = record.address[at];
    record.address[at] = byte;
  }
  return sizeof record + record.size + sizeof record.size;
}

/* Moves memory back or forward to how it was at `mark`. */
static void gad_journal_seek(gad_context *context, int64_t mark) {
  gad_records *journal = &context->journal;
  while (journal->at > (size_t)mark) {
    size_t size;
    memcpy(&size, journal->bytes + journal->at - sizeof size, sizeof size);
    journal->at -= sizeof(gad_record_head) + size + sizeof size;
    gad_swap_record(journal->bytes + journal->at);
  }
  while (journal->at < (size_t)mark && journal->at < journal->end) {
    journal->at += gad_swap_record(journal->bytes + journal->at);
  }
}
