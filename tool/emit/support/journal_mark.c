static inline long gad_journal_mark(gad_context *context) {
  const gad_records *journal = &context->journal;
  return (long)journal->at;
}
