static inline long gad_journal_mark(gad_context *context) {
  const gad_log *journal = &context->journal;
  return (long)journal->at;
}
