// The support code in support/, of which a generated file gets only the pieces that it names.
//
// See support/README.md for how to write a piece.
#ifndef GADC_TOOL_EMIT_SUPPORT_H
#define GADC_TOOL_EMIT_SUPPORT_H

#include "ir/ir.h"
#include "tool/emit/text.h"

typedef struct {
  Types *types;
  Map strings, pieces;
  StringList includes, warnings;
  StringList fields, finishes, frees; // What the pieces add to the context.
  Text ahead, behind;                 // The pieces that go before and after the context's type.
} Support;

Support support_create(Types *types);
// Takes in every piece that `code` names.
void support_require(Support *support, const char *code);
void support_include(Support *support, const char *header);
// Turns off a warning, such as "-Wformat", for the generated file.
void support_silence(Support *support, const char *warning);

bool support_takes_context(const char *name);
// Whether this is a support call, and its function takes the operand as a pointer to const.
bool support_reads_only(const Instruction *instruction, size_t operand);

#endif
