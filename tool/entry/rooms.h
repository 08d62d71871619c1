// The room that lies ahead of any pointer into the caller's memory. Where a pointer is chosen,
// carried round a loop or passed to a function, its room is made to go with it.
#ifndef GADC_TOOL_ENTRY_ROOMS_H
#define GADC_TOOL_ENTRY_ROOMS_H

#include "tool/entry/walls.h"

typedef struct {
  Walls walls;
  Map calls;   // By function body.
  Map limited; // The pointers that were handed on, and that some wall limits.
  Map built;   // Their rooms; and by piece, its room in each function.
} Rooms;

Rooms rooms_find(EntryBuilder building, const Aliases *aliases);
bool pointer_is_limited(Rooms *rooms, Value *pointer);
// `room opcode offset`, both counted from `root`. `piece` is null if that was handed on.
Value *set_against_room(Rooms *rooms, Builder *builder, Opcode opcode, Value *root,
                        const Piece *piece, const Polynomial *offset);

#endif
