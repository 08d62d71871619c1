#include "ir/clone.h"

Value *cloned(const Map *values, Value *value) {
  value = value_resolve(value);
  Value *copy = map_get(values, value);
  return copy ? copy : value;
}

Instruction *clone_shell(Builder *builder, const Instruction *original) {
  Instruction *copy = NEW(builder->module->arena, Instruction);
  *copy = *original;
  copy->operands = copy->results = (ValueList){0};
  copy->regions[0] = copy->regions[1] = NULL;
  instruction_insert(copy, builder->region, builder->before);
  return copy;
}

static Region *clone_region(Module *module, const Region *original, Instruction *owner,
                            Map *values) {
  Region *copy = region_create(module, owner);
  EACH (index, original->arguments) {
    const Value *argument = original->arguments.items[index];
    map_put(values, argument, region_add_argument(module, copy, argument->type, argument->name));
  }
  clone_contents(&(Builder){.module = module, .region = copy}, original, values);
  EACH (index, original->yields) {
    APPEND(module->arena, copy->yields, cloned(values, original->yields.items[index]));
  }
  copy->condition = original->condition ? cloned(values, original->condition) : NULL;
  return copy;
}

Instruction *clone_instruction(Builder *builder, const Instruction *original, Map *values) {
  Module *module = builder->module;
  Instruction *copy = clone_shell(builder, original);
  EACH (index, original->operands) {
    APPEND(module->arena, copy->operands, cloned(values, OPERAND(original, index)));
  }
  copy->stride = original->stride ? cloned(values, original->stride) : NULL;
  if (original->opcode == OP_PUSH) {
    map_put(values, original, copy);
  } else if (original->push && map_has(values, original->push)) {
    copy->push = map_get(values, original->push);
  }
  for (size_t side = 0; side < 2 && original->regions[side]; side++) {
    copy->regions[side] = clone_region(module, original->regions[side], copy, values);
  }
  EACH (index, original->results) {
    const Value *result = original->results.items[index];
    map_put(values, result,
            named(instruction_add_result(module, copy, result->type), result->name));
  }
  return copy;
}

void clone_contents(Builder *builder, const Region *region, Map *values) {
  EACH_INSTRUCTION (instruction, region) {
    clone_instruction(builder, instruction, values);
  }
}

Region *clone_body(Module *module, const Region *body, Map *values) {
  return clone_region(module, body, NULL, values);
}
