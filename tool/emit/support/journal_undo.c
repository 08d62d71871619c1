#include <stdint.h>
static inline void gad_journal_undo(gad_context *context, int64_t mark) {
  gad_journal_seek(context, mark);
  context->journal.end = context->journal.at;
}
