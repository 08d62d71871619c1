// The IR has no opcodes for CUDA, so calls of the code in support/ are verbatim text.
#include "tool/cuda/lowering.h"

Value *build_text(Builder *builder, const Type *type, const char *text, Value *const *values) {
  Instruction *verbatim = build_instruction(builder, OP_VERBATIM, type, NULL, NULL, NULL);
  verbatim->text = text;
  for (; values && *values; values++) {
    APPEND(builder->module->arena, verbatim->operands, *values);
  }
  return verbatim->results.count ? RESULT(verbatim) : NULL;
}

void turn_into_text(Instruction *instruction, const char *text) {
  instruction->opcode = OP_VERBATIM;
  instruction->text = text;
  instruction->push = NULL;
}

const char *scalar_spelling(const Type *type) {
  return type == &type_bool ? "bool" : type->kind == TYPE_POINTER ? "const void *" : type->name;
}
