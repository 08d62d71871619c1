// Makes copies and fills of the loops that move or clear floats and pointers as bytes or words.
#ifndef GADC_TOOL_SIMPLIFY_BYTE_MOVES_H
#define GADC_TOOL_SIMPLIFY_BYTE_MOVES_H

#include "ir/ir.h"

// `root` comes from `inline_program`, and has yet to be normalized.
void copy_byte_moves(Module *module, Function *root, bool may_alias);

#endif
