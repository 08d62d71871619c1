#include "tool/parallel/fills.h"

#include "analyses/alias.h"
#include "analyses/polynomial.h"

static bool spell_out(Module *module, Algebra *algebra, Instruction *fill) {
  Address address = address_of(algebra, OPERAND(fill, 0));
  const Instruction *site = defined_by(address.root, OP_LOCAL);
  const Type *type = site ? type_sole_scalar(address.root->type->element) : NULL;
  if (!type || !enclosing_loop(site) || fill->is_pinned || !value_is_number(OPERAND(fill, 1), 0)) {
    return false;
  }
  const Polynomial *first = polynomial_divide(algebra, address.offset, (int64_t)type->size);
  const Polynomial *count =
      polynomial_divide(algebra, polynomial_of(algebra, OPERAND(fill, 2)), (int64_t)type->size);
  if (!first || !count) {
    return false;
  }
  Builder builder = builder_before(module, fill);
  Value *array = build_element(&builder, build_pointer_to(&builder, address.root, type),
                               polynomial_build(&builder, first, NULL));
  Instruction *loop = build_for(&builder, build_number(&builder, &type_long, 0),
                                polynomial_build(&builder, count, NULL), "at");
  builder = builder_in(&builder, loop->regions[0]);
  build_store(&builder, build_element(&builder, array, loop_index(loop)),
              build_number(&builder, type, 0))
      ->plane = fill->plane;
  return true;
}

void spell_out_fills(Module *module, Function *root) {
  Arena arena = {0};
  Algebra algebra = algebra_create(&arena);
  FunctionList functions = functions_entered(&arena, root);
  EACH (index, functions) {
    const Region *body = functions.items[index]->body;
    for (Instruction *fill = body->first, *next; fill; fill = next) {
      next = walk_next(fill, body);
      if (fill->opcode == OP_FILL && spell_out(module, &algebra, fill)) {
        instruction_remove(fill);
      }
    }
  }
  arena_release(&arena);
}
