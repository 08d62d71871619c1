// The text of the pieces in support/, with templates filled in for a type.
#ifndef GADC_TOOL_EMIT_TEMPLATES_H
#define GADC_TOOL_EMIT_TEMPLATES_H

#include "ir/type.h"

// How a scalar or lanes type is written in the name of a piece: "double", "doubles", "mask".
const char *type_tag(Arena *arena, const Type *type);
// The element of lanes in C. A mask's are integers as wide as the floats that fill a register.
const Type *stored_element(const Type *lanes);
const Type *signed_of_size(size_t size);

// The text of support/STEM.c, or null.
const char *support_file(const char *stem);
// The text that defines gad_NAME, or null.
const char *piece_text(Types *types, const char *name);

#endif
