// Allocates a local of run-time size once, ahead of its loop, and not again in each iteration.
//
//   for (i...) { double row[m]; ... }   =>   double row[m]; for (i...) { ... }
//
// This undoes privatize.c, so it comes after the loops have been put in lanes and threads.
#include "ir/builder.h"
#include "tool/simplify/simplify.h"

static void zero_in_place(Module *module, Instruction *site) {
  Builder builder = builder_before(module, site);
  Value *count = OPERAND(site, 0);
  const Type *element = RESULT(site)->type->element;
  site->is_zeroed = false;
  if (element->kind > TYPE_LANES) {
    Value *size = constant_integer(module, &type_long, (int64_t)element->size);
    Value *room = build_trip_count(&builder, build_number(&builder, count->type, 0), count);
    build_instruction(&builder, OP_FILL, NULL, RESULT(site), build_number(&builder, &type_int, 0),
                      build_binary(&builder, OP_MULTIPLY, room, size));
    return;
  }
  Instruction *loop = build_for(&builder, build_number(&builder, count->type, 0), count, "at");
  builder = builder_in(&builder, loop->regions[0]);
  build_store(&builder, build_element(&builder, RESULT(site), loop_index(loop)),
              build_number(&builder, element, 0));
}

static void hoist_in(Module *module, Region *region) {
  EACH_INSTRUCTION (control, region) {
    EACH_REGION (nested, control) {
      hoist_in(module, nested);
    }
    if (!instruction_is_loop(control) || control->is_parallel) {
      continue;
    }
    EACH_INSTRUCTION_SAFELY (site, control->regions[0]) {
      if (site->opcode == OP_LOCAL && !value_is_constant(OPERAND(site, 0)) &&
          !value_is_inside(OPERAND(site, 0), control->regions[0])) {
        if (site->is_zeroed) {
          zero_in_place(module, site);
        }
        instruction_remove(site);
        instruction_insert(site, region, control);
      }
    }
  }
}

void hoist_locals(Module *module, Function *root) {
  Arena arena = {0};
  FunctionList functions = functions_entered(&arena, root);
  EACH (index, functions) {
    hoist_in(module, functions.items[index]->body);
  }
  arena_release(&arena);
}
