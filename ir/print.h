// The IR as text, for --dump-ir and tests.
#ifndef GADC_IR_PRINT_H
#define GADC_IR_PRINT_H

#include <stdio.h>

#include "ir/ir.h"

void print_function(const Function *function, FILE *stream);

#endif
