// Checks the rules of the IR: scope, shape and types.
#ifndef GADC_IR_VERIFY_H
#define GADC_IR_VERIFY_H

#include <stdio.h>

#include "ir/ir.h"

// Describes the first broken rule on `stream`.
bool verify_function(const Function *function, FILE *stream);

#endif
