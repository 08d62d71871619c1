// Makes a function note at run time where its reaches lie.
#ifndef GADC_TOOL_ENTRY_NOTES_H
#define GADC_TOOL_ENTRY_NOTES_H

#include "tool/entry/reaches.h"

// Widens the hulls of their spans. Loops only keep their least and greatest subscript, so that they
// stay free to run in lanes.
void note_ends(Pieces *pieces, ReachList reaches);
// Lists it for the exact test.
void note_touch(Pieces *pieces, const Reach *reach);
bool is_note_of_ends(const Instruction *instruction);
bool is_note_of_touch(const Instruction *instruction);

// A call of support code with any number of operands.
Instruction *build_support_with(Builder *builder, const char *name, Value *const *operands,
                                size_t count);

#endif
