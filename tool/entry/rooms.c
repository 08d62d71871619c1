#include "tool/entry/rooms.h"

// Behind a pointer to a struct that was handed on, another argument may be one of the members.
bool pointer_is_limited(Rooms *rooms, Value *pointer) {
  Piece *piece = walls_piece(&rooms->walls, pointer);
  int64_t offset;
  return piece
             ? walls_room(&rooms->walls, piece) != NULL
             : map_has(&rooms->limited, pointer_root(pointer)) && !leading_member(pointer, &offset);
}

static void note_call(Rooms *rooms, Instruction *call) {
  Arena *arena = rooms->calls.arena;
  if (!map_has(&rooms->calls, call->callee->body)) {
    map_put(&rooms->calls, call->callee->body, NEW(arena, InstructionList));
  }
  InstructionList *calls = map_get(&rooms->calls, call->callee->body);
  APPEND(arena, *calls, call);
}

Rooms rooms_find(EntryBuilder building, const Aliases *aliases) {
  Map empty = {.arena = aliases->arena};
  Rooms rooms = {walls_find(building, aliases), empty, empty, empty};
  HandoverList all = {0};
  HandoverList handovers = {0};
  EACH (index, aliases->functions) {
    EACH_NESTED (instruction, aliases->functions.items[index]->body) {
      if (call_is_entered(instruction)) {
        note_call(&rooms, instruction);
      }
      handovers_of(aliases->arena, instruction, &handovers);
      // What comes back from the tape or from a call is not followed.
      for (size_t at = 0; !instruction->push && at < handovers.count; at++) {
        Handover handover = handovers.items[at];
        if (handover.to->type->kind == TYPE_POINTER && !defined_by(handover.to, OP_CALL)) {
          APPEND(aliases->arena, all, handover);
        }
      }
    }
  }
  for (bool changed = true; changed;) {
    changed = false;
    EACH (index, all) {
      changed |= !map_has(&rooms.limited, all.items[index].to) &&
                 pointer_is_limited(&rooms, all.items[index].from) &&
                 map_add(&rooms.limited, all.items[index].to);
    }
  }
  return rooms;
}

static Value *room_of(Rooms *rooms, Builder builder, Value *pointer) {
  Address address = address_of(&rooms->walls.algebra, pointer);
  return address.offset && pointer_is_limited(rooms, pointer)
             ? set_against_room(rooms, &builder, OP_SUBTRACT, address.root,
                                walls_piece(&rooms->walls, pointer), address.offset)
             : build_endless_room(&builder);
}

static size_t position_in(ValueList values, const Value *value) {
  size_t position = 0;
  while (values.items[position] != value) {
    position++;
  }
  return position;
}

static Builder at_end(const Rooms *rooms, Region *region) {
  return builder_in(&rooms->walls.building.builder, region);
}

static void carry_room(Rooms *rooms, Module *module, Instruction *loop, size_t position) {
  Value *start = room_of(rooms, builder_before(module, loop), *loop_start(loop, position));
  size_t carried = loop_add_carried(module, loop, start, "room");
  map_put(&rooms->built, loop_argument(loop, position), loop_argument(loop, carried));
  map_put(&rooms->built, loop->results.items[position], loop->results.items[carried]);
  Value *next = room_of(rooms, at_end(rooms, loop->regions[0]), *loop_next(loop, position));
  *loop_next(loop, carried) = next;
}

// Adds a parameter for a room, and returns the position that each call has yet to fill. The places
// are made at once, since finding what goes in one may add another parameter.
static size_t add_parameter(Rooms *rooms, Module *module, Region *body) {
  const InstructionList *calls = map_get(&rooms->calls, body);
  EACH (index, *calls) {
    APPEND(module->arena, calls->items[index]->operands, NULL);
  }
  region_add_argument(module, body, &type_long, "room");
  return body->arguments.count - 1;
}

static void pass_room(Rooms *rooms, Module *module, const Value *parameter) {
  Region *body = parameter->region;
  size_t position = position_in(body->arguments, parameter);
  size_t added = add_parameter(rooms, module, body);
  map_put(&rooms->built, parameter, body->arguments.items[added]);
  const InstructionList *calls = map_get(&rooms->calls, body);
  EACH (index, *calls) {
    Instruction *call = calls->items[index];
    Value *room = room_of(rooms, builder_before(module, call), OPERAND(call, position));
    OPERAND(call, added) = room;
  }
}

// Only the entry knows the room in a global, so other functions are told.
static Value *room_of_piece(Rooms *rooms, Module *module, const Piece *piece, const Region *user) {
  Region *body = (Region *)region_outermost(user);
  const InstructionList *calls = map_get(&rooms->calls, body);
  if (!calls) {
    return piece->room;
  }
  if (!map_has(&rooms->built, piece)) {
    Map *by_body = NEW(rooms->built.arena, Map);
    by_body->arena = rooms->built.arena;
    map_put(&rooms->built, piece, by_body);
  }
  Map *parameters = map_get(&rooms->built, piece);
  if (!map_has(parameters, body)) {
    size_t added = add_parameter(rooms, module, body);
    map_put(parameters, body, body->arguments.items[added]);
    EACH (index, *calls) {
      Value *room = room_of_piece(rooms, module, piece, calls->items[index]->parent);
      OPERAND(calls->items[index], added) = room;
    }
  }
  return map_get(parameters, body);
}

static Value *choose_room(Rooms *rooms, Module *module, Instruction *choice, const Value *chosen) {
  Builder before = builder_before(module, choice);
  Value *sides[2];
  for (size_t side = 0; side < 2; side++) {
    Region *region = choice->regions[side];
    sides[side] = region ? room_of(rooms, at_end(rooms, region),
                                   region->yields.items[position_in(choice->results, chosen)])
                         : room_of(rooms, before, OPERAND(choice, 1 + side));
  }
  return choice->opcode == OP_IF ? if_add_result(module, choice, sides[0], sides[1])
                                 : build_select(&before, OPERAND(choice, 0), sides[0], sides[1]);
}

static Value *room_of_root(Rooms *rooms, Module *module, Value *root) {
  if (map_has(&rooms->built, root)) {
    return map_get(&rooms->built, root);
  }
  Instruction *source = root->definition ? root->definition : root->region->owner;
  if (!source) {
    pass_room(rooms, module, root);
  } else if (!instruction_is_loop(source)) {
    map_put(&rooms->built, root, choose_room(rooms, module, source, root));
  } else if (root->definition) {
    carry_room(rooms, module, source, position_in(source->results, root));
  } else {
    carry_room(rooms, module, source,
               position_in(root->region->arguments, root) - (source->opcode == OP_FOR));
  }
  return map_get(&rooms->built, root);
}

Value *set_against_room(Rooms *rooms, Builder *builder, Opcode opcode, Value *root,
                        const Piece *piece, const Polynomial *offset) {
  Value *room = piece ? room_of_piece(rooms, builder->module, piece, builder->region)
                      : room_of_root(rooms, builder->module, root);
  offset = polynomial_offset(&rooms->walls.algebra, offset, piece ? -piece->start : 0);
  return build_binary(builder, opcode, room, polynomial_build(builder, offset, NULL));
}
