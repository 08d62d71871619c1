#include <stdint.h>
static inline int64_t gad_journal_mark(gad_context *context) {
  const gad_records *journal = &context->journal;
  return (int64_t)journal->at;
}
