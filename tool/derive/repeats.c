// A checkpoint repeats steps with their reports left out. A function that was not inlined is the
// same for every run of a step, so the recorder is set aside while it is repeated.
#include "tool/derive/sweep.h"

static bool reaches_a_report(Function *callee) {
  Arena arena = {0};
  FunctionList functions = functions_reached(&arena, callee);
  bool found = false;
  EACH (index, functions) {
    const Region *body = functions.items[index]->body;
    for (const Instruction *item = body ? body->first : NULL; item; item = walk_next(item, body)) {
      found |= is_report(item);
    }
  }
  arena_release(&arena);
  return found;
}

Value *pause_recorder(const Reverser *reverser, Builder *builder, const Instruction *original) {
  Module *module = builder->module;
  if (!reverser->is_repeating || !module->has_probes || !original->callee ||
      !reaches_a_report(original->callee)) {
    return NULL;
  }
  Instruction *pause = build_instruction(
      builder, OP_VERBATIM, type_pointer(&module->types, &type_void), NULL, NULL, NULL);
  pause->text = "gad_recorder_use(NULL)";
  return named(RESULT(pause), "recorder");
}

void resume_recorder(Builder *builder, Value *recorder) {
  if (recorder) {
    build_instruction(builder, OP_VERBATIM, NULL, recorder, NULL, NULL)->text =
        "gad_recorder_use($0)";
  }
}
