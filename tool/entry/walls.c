#include "tool/entry/walls.h"

const Field *leading_member(const Value *pointer, int64_t *offset) {
  const Field *member = NULL;
  *offset = 0;
  for (; is_pointer_arithmetic(pointer->definition); pointer = OPERAND(pointer->definition, 0)) {
    const Instruction *step = pointer->definition;
    if (step->opcode == OP_ELEMENT) {
      member = NULL;
      *offset = 0;
    } else if (step->opcode == OP_FIELD) {
      member = member ? member : step->field;
      *offset += (int64_t)step->field->offset;
    }
  }
  return member;
}

Piece *walls_piece(const Walls *walls, Value *pointer) {
  int64_t offset;
  const Field *field = leading_member(pointer, &offset);
  Piece *piece = map_get(&walls->pieces, pointer_root(pointer));
  while (piece && piece->field != field) {
    piece = piece->next;
  }
  return piece;
}

const Block *walls_argument(const Walls *walls, const Value *root) {
  EACH (index, walls->arguments) {
    if (walls->arguments.items[index].pointer == root) {
      return &walls->arguments.items[index];
    }
  }
  return NULL;
}

// A derivative is touched where its argument is, so only the arguments need to be followed.
static bool is_original(const Walls *walls, const Object *object) {
  const Object *root = object->root;
  if (root->kind == OBJECT_GLOBAL) {
    return !root->address->global->is_read_only && root->address->global->name;
  }
  const Block *block = root->kind == OBJECT_PARAMETER ? walls_argument(walls, root->address) : NULL;
  return block && block->parameter->role == ROLE_ORIGINAL;
}

typedef struct {
  Walls *walls;
  LIST(Piece *) pieces;
  Map written; // Objects that may be written, other than through a piece.
} Search;

static bool is_from_caller(const Walls *walls, const Value *root, const Instruction *user) {
  const Region *body = walls->building.builder.region;
  ObjectList objects = aliases_targets(walls->aliases, root);
  bool is_outside = false;
  EACH (index, objects) {
    is_outside |= is_original(walls, objects.items[index]);
  }
  return is_outside && (root->kind == VALUE_GLOBAL || root->region == body ||
                        (defined_by(root, OP_LOAD) && region_outermost(user->parent) == body));
}

// `reach` is the lowest offset that `user` touches, if that is known.
static Piece *note_piece(Search *search, const Instruction *user, Value *pointer,
                         const Polynomial *reach) {
  Walls *walls = search->walls;
  Value *root = pointer_root(pointer);
  if (!is_from_caller(walls, root, user)) {
    return NULL;
  }
  int64_t start;
  const Field *field = leading_member(pointer, &start);
  polynomial_is_constant(reach, &start);
  Piece *piece = walls_piece(walls, pointer);
  if (!piece) {
    piece = NEW(walls->aliases->arena, Piece);
    *piece = (Piece){root, field, start, aliases_targets(walls->aliases, root),
                     .next = map_get(&walls->pieces, root)};
    map_put(&walls->pieces, root, piece);
    APPEND(walls->aliases->arena, search->pieces, piece);
  }
  piece->start = start < piece->start ? start : piece->start;
  return piece;
}

static void note_instruction(Search *search, const Instruction *instruction,
                             HandoverList *handovers) {
  Walls *walls = search->walls;
  AccessList accesses = aliases_accesses(walls->aliases, instruction);
  EACH (index, accesses) {
    const Access *access = &accesses.items[index];
    if (!access->pointer || access->ends_life || access->place.plane) {
      continue;
    }
    const Polynomial *reach =
        is_scalar_access(instruction)
            ? range_of_access(&walls->algebra, instruction, walls->building.builder.region).low
            : NULL;
    Piece *piece = note_piece(search, instruction, access->pointer, reach);
    if (piece) {
      piece->is_written |= access->writes;
    }
    for (size_t object = 0; !piece && access->writes && object < access->place.objects.count;
         object++) {
      map_add(&search->written, access->place.objects.items[object]);
    }
  }
  handovers_of(walls->aliases->arena, instruction, handovers);
  EACH (index, *handovers) {
    Value *from = handovers->items[index].from;
    if (from->type->kind == TYPE_POINTER && from->type->element->kind != TYPE_RECORD) {
      note_piece(search, instruction, from, NULL);
    }
  }
}

static const Type *type_of_piece(const Piece *piece) {
  return piece->field ? piece->field->type : piece->root->type->element;
}

static Value *moved(Builder *builder, Value *pointer, int64_t bytes) {
  return bytes ? build_element(builder, build_pointer_to(builder, pointer, &type_char),
                               constant_integer(builder->module, &type_long, bytes))
               : pointer;
}

// The start of a piece in `pointer`, which is its root or that root's derivative.
static Value *start_in(Builder *builder, const Piece *piece, Value *pointer) {
  Value *start = moved(builder, pointer, piece->start);
  if (start == pointer || pointer->kind == VALUE_GLOBAL) {
    return start;
  }
  // Null is no array, and C allows no arithmetic on it.
  Instruction *branch = build_if(builder, build_with_number(builder, OP_NOT_EQUAL, pointer, 0));
  Builder inside = builder_in(builder, branch->regions[0]);
  return if_add_result(builder->module, branch, moved(&inside, pointer, piece->start),
                       build_number(builder, start->type, 0));
}

// A pointer that the caller left in a global or in the struct that an argument points to, loaded
// at the start of the entry; null for any other.
static Value *load_early(Walls *walls, const Marks *writes, const Instruction *load) {
  Value *address = OPERAND(load, 0);
  Address home = address_of(&walls->algebra, address);
  Place place = aliases_place(walls->aliases, load);
  int64_t offset;
  bool is_fixed = home.root->kind == VALUE_GLOBAL ||
                  (walls_argument(walls, home.root) && leading_member(address, &offset));
  if (!is_fixed || !polynomial_is_constant(home.offset, &offset) ||
      marks_before(writes, load, &place)) {
    return NULL;
  }
  Builder *builder = &walls->building.builder;
  Instruction *branch = build_if(builder, build_with_number(builder, OP_NOT_EQUAL, home.root, 0));
  Builder inside = builder_in(builder, branch->regions[0]);
  const Type *type = RESULT(load)->type;
  Value *pointer = build_load(
      &inside, build_address(&inside, &walls->algebra, home.root, home.offset, type, NULL));
  pointer->definition->is_punned = load->is_punned;
  return if_add_result(builder->module, branch, pointer, build_number(builder, type, 0));
}

static void add_wall(Walls *walls, const Marks *writes, const Piece *piece, Map *placed) {
  const Object *object = piece->objects.items[0];
  const Block *argument = walls_argument(walls, piece->root);
  Value *root = piece->root;
  if (root->definition) {
    root = map_has(placed, object) ? NULL : load_early(walls, writes, root->definition);
  }
  // Nothing runs into a global from below.
  if (!root || (root->kind == VALUE_GLOBAL && !piece->start)) {
    return;
  }
  map_add(placed, object);
  Block block = argument ? *argument : (Block){.name = object->name};
  block.is_written = piece->is_written;
  if (!block.bytes || piece->field) {
    block.pointer = start_in(&walls->building.builder, piece, root);
    block.bytes = NULL;
  }
  APPEND(walls->aliases->arena, walls->walls,
         ((Wall){block, piece->objects, type_of_piece(piece)}));
}

Walls walls_find(EntryBuilder building, const Aliases *aliases) {
  Arena *arena = aliases->arena;
  Walls *walls = &(Walls){.building = building,
                          .aliases = aliases,
                          .algebra = algebra_create(arena),
                          .arguments = entry_blocks(&building, &building.builder),
                          .pieces = {.arena = arena}};
  Search search = {.walls = walls, .written = {.arena = arena}};
  HandoverList handovers = {0};
  EACH (index, aliases->functions) {
    EACH_NESTED (instruction, aliases->functions.items[index]->body) {
      note_instruction(&search, instruction, &handovers);
    }
  }
  Marks writes = mark_all_writes(order_analyze(arena, aliases));
  Map placed = {.arena = arena};
  EACH (index, search.pieces) {
    Piece *piece = search.pieces.items[index];
    EACH (object, piece->objects) {
      piece->is_written |= map_has(&search.written, piece->objects.items[object]);
    }
    add_wall(walls, &writes, piece, &placed);
  }
  EACH (index, walls->arguments) {
    Block block = walls->arguments.items[index];
    if (block.parameter->role != ROLE_ORIGINAL) {
      APPEND(arena, walls->walls, ((Wall){block, {0}, block.pointer->type->element}));
    }
  }
  return *walls;
}

// Whether the derivative already allows for their overlap, as it does within one parameter.
static bool are_related(ObjectList a, ObjectList b) {
  EACH (left, a) {
    EACH (right, b) {
      if (a.items[left]->root == b.items[right]->root) {
        return true;
      }
    }
  }
  return false;
}

// `view` is the piece itself, or its place in one of its argument's derivatives.
static bool may_run_into(const Piece *piece, const Block *view, const Wall *wall) {
  const Type *type = type_of_piece(piece);
  bool is_derivative = view->parameter && view->parameter->role != ROLE_ORIGINAL;
  if (wall->objects.count ? !is_derivative && are_related(piece->objects, wall->objects)
                          : wall->block.parameter == view->parameter) {
    return false;
  }
  // The entry's own checks cover these, and no two globals overlap.
  if ((view->bytes && piece->start >= 0 && wall->block.parameter) ||
      (piece->root->kind == VALUE_GLOBAL &&
       pointer_root(wall->block.pointer)->kind == VALUE_GLOBAL)) {
    return false;
  }
  // Single members and the rows of tables are too many to compare with every derivative.
  bool is_one_of_many = piece->field
                            ? type->kind != TYPE_ARRAY
                            : piece->root->definition && enclosing_loop(piece->root->definition);
  return (!is_one_of_many || (wall->objects.count && !is_derivative)) &&
         (type->size <= 1 || wall->type->size <= 1 ||
          type_holds(type, TYPE_FLOAT) == type_holds(wall->type, TYPE_FLOAT));
}

Value *build_endless_room(Builder *builder) {
  return RESULT(build_support(builder, "endless_room", &type_long, NULL, NULL, NULL));
}

static Value *narrow(Builder *builder, Value *room, Value *start, const Block *wall,
                     Value *applies) {
  Value *pointer =
      build_select(builder, applies, wall->pointer, build_number(builder, wall->pointer->type, 0));
  Instruction *call = build_support(builder, "room", &type_long, room, start, pointer);
  APPEND(builder->module->arena, call->operands, block_extent(builder, wall));
  return RESULT(call);
}

static Value *room_of_view(Walls *walls, Builder *builder, const Piece *piece, Block view,
                           Value *room) {
  Value *start = NULL;
  EACH (index, walls->walls) {
    const Block *wall = &walls->walls.items[index].block;
    OverlapRule rule = may_run_into(piece, &view, &walls->walls.items[index])
                           ? overlap_rule(&walls->building, walls->arguments, &view, wall)
                           : OVERLAP_ALLOWED;
    if (rule == OVERLAP_ALLOWED) {
      continue;
    }
    room = room ? room : build_endless_room(builder);
    start = start ? start : start_in(builder, piece, view.pointer);
    Value *applies = build_number(builder, &type_bool, 1);
    if (rule == OVERLAP_AS_ORIGINALS) {
      applies = build_lie_differently(builder, walls->arguments, &view, wall);
      room = narrow(builder, room, start_in(builder, piece, piece->root),
                    original_block(walls->arguments, wall), applies);
    }
    room = narrow(builder, room, start, wall, applies);
  }
  return room;
}

Value *walls_room(Walls *walls, Piece *piece) {
  if (piece->room) {
    return piece->room;
  }
  Module *module = walls->building.context->module;
  Instruction *load = piece->root->definition;
  Builder builder = load ? builder_after(module, load) : walls->building.builder;
  const Block *argument = walls_argument(walls, piece->root);
  Block own = argument ? *argument : (Block){.pointer = piece->root};
  own.is_written = piece->is_written;
  piece->room = room_of_view(walls, &builder, piece, own, NULL);
  for (size_t index = 0; argument && index < walls->arguments.count; index++) {
    const Block *derivative = &walls->arguments.items[index];
    if (derivative != argument && original_block(walls->arguments, derivative) == argument) {
      piece->room = room_of_view(walls, &builder, piece, *derivative, piece->room);
    }
  }
  const char *name = piece->field ? piece->field->name : piece->root->name;
  if (piece->room && name) {
    piece->room->name = arena_format(module->arena, "%s_room", name);
  }
  return piece->room;
}
