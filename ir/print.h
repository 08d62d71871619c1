// The IR as text, for --dump-ir and tests.
#ifndef GADC_IR_PRINT_H
#define GADC_IR_PRINT_H

#include <stdio.h>

#include "ir/ir.h"

void print_function(const Function *function, FILE *stream);

// Gives a note to print beside an instruction, or null.
typedef const char *Annotator(void *context, const Instruction *instruction);
void print_annotated(const Function *function, FILE *stream, Annotator *annotate, void *context);

#endif
