// Where the caller's memory lies, and how much room each piece has before it meets another that it
// must not overlap. Those others are its walls.
#ifndef GADC_TOOL_ENTRY_WALLS_H
#define GADC_TOOL_ENTRY_WALLS_H

#include "analyses/ranges.h"
#include "tool/entry/checks.h"

// An array or a member that the function reaches from one pointer of the caller's.
typedef struct Piece {
  Value *root;        // An argument, a global, or a pointer loaded from the caller's memory.
  const Field *field; // The member of `*root` that it is, if any.
  int64_t start;      // In bytes from the root.
  ObjectList objects; // What the root may point into.
  bool is_written;
  Value *room;        // Once it is built.
  struct Piece *next; // With the same root.
} Piece;

typedef struct {
  Block block;
  ObjectList objects; // What it may be; nothing for a derivative.
  const Type *type;
} Wall;

typedef struct {
  EntryBuilder building; // At the start of the entry.
  const Aliases *aliases;
  Algebra algebra;
  BlockList arguments;
  LIST(Wall) walls;
  Map pieces; // By root.
} Walls;

Walls walls_find(EntryBuilder building, const Aliases *aliases);
// The piece that a pointer is in; null if its root is not the caller's, or was handed on.
Piece *walls_piece(const Walls *walls, Value *pointer);
// The bytes that may be touched from the start of a piece, as a long; null if nothing limits them.
Value *walls_room(Walls *walls, Piece *piece);
Value *build_endless_room(Builder *builder);
// The entry's argument that `root` is, or null.
const Block *walls_argument(const Walls *walls, const Value *root);
// The member of its root that a pointer is in, and its offset; null if a subscript comes first.
const Field *leading_member(const Value *pointer, int64_t *offset);

#endif
