// Makes a matrix that is held as a table of row pointers into one array. Its rows are then known
// to be distinct, and each address is arithmetic that the other analyses can follow.
//
//   double **rows = malloc(n * sizeof *rows);               double rows[n * m];
//   for (i < n) rows[i] = malloc(m * sizeof **rows);   =>
//   rows[i][j] = a;                                         rows[i * m + j] = a;
#include "analyses/ranges.h"
#include "analyses/uses.h"
#include "tool/simplify/simplify.h"

typedef struct {
  Module *module;
  Algebra *algebra;
  const Uses *uses;
  Instruction *site;
  Instruction *store, *loop; // The one store, and the loop that fills the table with it.
  InstructionList loads, frees;
  const Polynomial *shift; // A row's position in the table, less the loop's index.
} Table;

static bool find_table_accesses(Table *table, const Value *pointer) {
  UseList uses = uses_of(table->uses, pointer);
  EACH (index, uses) {
    Instruction *user = uses.items[index].user;
    if (!user || uses.items[index].index || user->is_pinned || user->is_punned) {
      return false;
    }
    if (user->opcode == OP_LOAD && RESULT(user)->type == RESULT(table->site)->type->element) {
      APPEND(table->algebra->arena, table->loads, user);
    } else if (user->opcode == OP_STORE && !table->store) {
      table->store = user;
    } else if (!is_pointer_arithmetic(user) || !find_table_accesses(table, RESULT(user))) {
      return false;
    }
  }
  return true;
}

// Rows that are joined are aligned for their own elements only, where `malloc` suits any type.
static bool stays_aligned(const Table *table, const Instruction *step) {
  const Type *element = RESULT(table->site)->type->element->element;
  return is_pointer_arithmetic(step) &&
         RESULT(step)->type->element->alignment <= element->alignment;
}

// Whether a row's address serves only to reach the row, to test it for null and to free it.
static bool stays_in_table(Table *table, const Value *pointer) {
  UseList uses = uses_of(table->uses, pointer);
  EACH (index, uses) {
    Instruction *user = uses.items[index].user;
    size_t position = uses.items[index].index;
    if (!user) {
      return false;
    }
    bool is_test = (user->opcode == OP_EQUAL || user->opcode == OP_NOT_EQUAL) &&
                   value_is_constant(OPERAND(user, !position));
    bool is_address = !position && (is_scalar_access(user) || user->opcode == OP_FILL);
    if (user->opcode == OP_FREE) {
      APPEND(table->algebra->arena, table->frees, user);
    } else if (user != table->store && !is_test && !is_address &&
               !(stays_aligned(table, user) && stays_in_table(table, RESULT(user)))) {
      return false;
    }
  }
  return true;
}

static const Polynomial *position_of(const Table *table, const Instruction *access) {
  return polynomial_divide(table->algebra, address_of(table->algebra, OPERAND(access, 0)).offset,
                           (int64_t)RESULT(table->site)->type->element->size);
}

// Whether every load reads what the loop stored. To read any other entry is undefined, unless the
// table starts as zeros.
static bool reads_only_rows(const Table *table) {
  Algebra *algebra = table->algebra;
  bool is_zeroed = table->site->is_zeroed;
  const Instruction *end = is_zeroed ? table->loop->next : table->loop;
  for (const Instruction *earlier = table->site; earlier != end;
       earlier = walk_next(earlier, table->site->parent)) {
    if (earlier->opcode == OP_LOAD && pointer_root(OPERAND(earlier, 0)) == RESULT(table->site)) {
      return false;
    }
  }
  EACH (index, table->loads) {
    if (!position_of(table, table->loads.items[index])) {
      return false;
    }
  }
  return !is_zeroed || polynomials_equal(algebra, loop_length(algebra, table->loop),
                                         polynomial_of(algebra, OPERAND(table->site, 0)));
}

static bool is_filled_once(Table *table) {
  if (!find_table_accesses(table, RESULT(table->site)) || !table->store ||
      OPERAND(table->store, 1)->type != RESULT(table->site)->type->element) {
    return false;
  }
  Instruction *loop = table->loop = table->store->parent->owner;
  if (!loop || loop->opcode != OP_FOR || loop->parent != table->site->parent) {
    return false;
  }
  table->shift = polynomial_add(table->algebra, position_of(table, table->store), -1,
                                polynomial_of(table->algebra, loop_index(loop)));
  return table->shift && !polynomial_factor_inside(table->shift, loop->regions[0]) &&
         reads_only_rows(table);
}

// The row that iteration `i` stores is `stride * i + offset` bytes from `root`.
typedef struct {
  Value *root;
  const Polynomial *stride, *offset;
} Rows;

static const Polynomial *row_offset(const Table *table, const Rows *rows, const Polynomial *index) {
  return polynomial_add(table->algebra, polynomial_multiply(table->algebra, rows->stride, index), 1,
                        rows->offset);
}

static const Polynomial *offset_of_load(const Table *table, const Rows *rows,
                                        const Instruction *load) {
  return row_offset(table, rows,
                    polynomial_add(table->algebra, position_of(table, load), -1, table->shift));
}

static bool can_express_loads(const Table *table, const Rows *rows) {
  EACH (index, table->loads) {
    if (!offset_of_load(table, rows, table->loads.items[index])) {
      return false;
    }
  }
  return true;
}

// As in rows[i] = data + i * width.
static bool find_rows_of_block(const Table *table, Rows *rows) {
  const Region *body = table->loop->regions[0];
  Address address = address_of(table->algebra, OPERAND(table->store, 1));
  rows->root = address.root;
  return !value_is_inside(address.root, body) &&
         polynomial_split(table->algebra, address.offset, loop_index(table->loop), &rows->stride,
                          &rows->offset) &&
         !polynomial_factor_inside(rows->stride, body) &&
         !polynomial_factor_inside(rows->offset, body) && can_express_loads(table, rows);
}

static void replace_by_row(const Table *table, const Rows *rows, Instruction *source,
                           const Polynomial *offset) {
  Builder builder = builder_before(table->module, source);
  const Type *element = RESULT(table->site)->type->element->element;
  Value *row = build_address(&builder, table->algebra, rows->root, offset, element, NULL);
  value_replace(RESULT(source), build_convert(&builder, row, RESULT(source)->type));
  instruction_remove(source);
}

// As in rows[i] = malloc(width * sizeof(double)). Ragged rows all get the longest's room.
static bool join_allocated_rows(Table *table, Rows *rows) {
  Algebra *algebra = table->algebra;
  Region *body = table->loop->regions[0];
  const Type *element = RESULT(table->site)->type->element->element;
  Address address = address_of(algebra, OPERAND(table->store, 1));
  Instruction *allocation = defined_by(address.root, OP_MALLOC);
  if (!allocation || allocation->parent != body || allocation->operands.count > 1 ||
      type_is_open_ended(element) || !address.offset || address.offset->count ||
      !stays_in_table(table, address.root)) {
    return false;
  }
  EACH (index, table->loads) {
    if (!stays_in_table(table, RESULT(table->loads.items[index]))) {
      return false;
    }
  }
  rows->stride =
      range_bound(algebra, polynomial_of(algebra, OPERAND(allocation, 0)), body, body, true);
  rows->offset = polynomial_add(
      algebra, polynomial_constant(algebra, 0), -1,
      polynomial_multiply(algebra, rows->stride, polynomial_of(algebra, OPERAND(table->loop, 0))));
  const Polynomial *width = polynomial_divide(algebra, rows->stride, (int64_t)element->size);
  const Polynomial *own = row_offset(table, rows, polynomial_of(algebra, loop_index(table->loop)));
  if (!width || !own || !can_express_loads(table, rows)) {
    return false;
  }
  Builder builder = builder_before(table->module, table->loop);
  Value *trips = build_trip_count(&builder, OPERAND(table->loop, 0), OPERAND(table->loop, 1));
  Value *count =
      build_binary(&builder, OP_MULTIPLY, trips, polynomial_build(&builder, width, NULL));
  rows->root = build_allocation(&builder, OP_LOCAL, element, count, RESULT(table->site)->name);
  rows->root->definition->is_zeroed = allocation->is_zeroed;
  rows->root->definition->location = allocation->location;
  replace_by_row(table, rows, allocation, own);
  EACH (index, table->frees) {
    instruction_remove(table->frees.items[index]);
  }
  return true;
}

static bool flatten(const Context *context, Table *table) {
  const Type *entry = RESULT(table->site)->type->element;
  Rows rows;
  if (!entry->element->size || !is_filled_once(table) ||
      !decide(context, ANALYSIS_LOOP, table->loop) ||
      !(find_rows_of_block(table, &rows) || join_allocated_rows(table, &rows))) {
    return false;
  }
  EACH (index, table->loads) {
    Instruction *load = table->loads.items[index];
    replace_by_row(table, &rows, load, offset_of_load(table, &rows, load));
  }
  instruction_remove(table->store);
  return true;
}

// Stops at the first, since that outdates the uses.
static bool flatten_one(const Context *context, Function *function) {
  Arena arena = {0};
  Algebra algebra = algebra_create(&arena);
  Uses uses = {{.arena = &arena}};
  bool changed = false;
  EACH_NESTED (site, function->body) {
    if (site->opcode != OP_LOCAL || RESULT(site)->type->element->kind != TYPE_POINTER) {
      continue;
    }
    if (!uses.lists.count) {
      uses_collect(&uses, function->body);
    }
    Table table = {.module = context->module, .algebra = &algebra, .uses = &uses, .site = site};
    changed = flatten(context, &table);
    if (changed) {
      region_resolve(function->body);
      break;
    }
  }
  arena_release(&arena);
  return changed;
}

bool flatten_row_tables(const Context *context, const Aliases *aliases) {
  enum { MOST_TABLES = 64 };
  bool changed = false;
  EACH (index, aliases->functions) {
    for (int count = 0;
         count < MOST_TABLES && flatten_one(context, aliases->functions.items[index]); count++) {
      changed = true;
    }
  }
  return changed;
}
