// The text of the pieces in support/, with templates filled in for a type.
#ifndef GADC_TOOL_EMIT_TEMPLATES_H
#define GADC_TOOL_EMIT_TEMPLATES_H

#include "ir/type.h"

// How a scalar or lanes type is written in the name of a piece: "double", "doubles", "mask".
const char *type_tag(Arena *arena, const Type *type);
// Whether its lanes are as wide as a mask's on every target, so that comparing them gives a mask.
bool is_as_wide_as_mask(const Type *lanes);

// Where the piece of this name starts in its file, or null.
const char *find_piece(const char *name);
// That piece alone, as it is written.
const char *written_piece(Arena *arena, const char *name);
// The text that defines gad_NAME, or null.
const char *piece_text(Types *types, const char *name);

#endif
