// Inlines every call. A callee may hold grids as well as serial work, so it is divided between the
// host and the device anew at each call.
#include "ir/clone.h"
#include "tool/cuda/lowering.h"
#include "tool/simplify/simplify.h"

enum { MOST_INSTRUCTIONS = 200000 };

static bool is_recursive(Function *function) {
  Arena arena = {0};
  FunctionList reached = functions_reached(&arena, function);
  bool calls_itself = false;
  EACH (index, reached) {
    const Region *body = reached.items[index]->body;
    for (const Instruction *at = body ? body->first : NULL; at; at = walk_next(at, body)) {
      calls_itself |= at->opcode == OP_CALL && at->callee == function;
    }
  }
  arena_release(&arena);
  return calls_itself;
}

// `copies` lists, for each push, the copies made of it.
static void inline_call(Module *module, Instruction *call, Map *copies) {
  const Region *body = call->callee->body;
  Builder builder = builder_after(module, call);
  Map values = {.arena = module->arena};
  EACH (index, body->arguments) {
    map_put(&values, body->arguments.items[index], value_resolve(OPERAND(call, index)));
  }
  clone_contents(&builder, body, &values);
  EACH_NESTED (push, body) {
    if (push->opcode == OP_PUSH) {
      InstructionList *list = map_get(copies, push);
      list = list ? list : NEW(module->arena, InstructionList);
      APPEND(module->arena, *list, map_get(&values, push));
      map_put(copies, push, list);
    }
  }
  EACH (index, call->results) {
    value_replace(call->results.items[index], cloned(&values, body->yields.items[index]));
  }
}

// A pop whose push was in another function still names the original, and its alias analysis needs
// the copy. Returns whether there was any.
static bool relink_tape(Lowering *lowering, const Map *copies) {
  bool crosses = false;
  EACH_NESTED (pop, lowering->host->body) {
    const InstructionList *pushes = pop->push ? map_get(copies, pop->push) : NULL;
    if (pushes) {
      pop->push = pushes->items[0];
      lowering->has_untraced_pointers |=
          pushes->count > 1 && RESULT(pop)->type->kind == TYPE_POINTER;
      crosses = true;
    }
  }
  return crosses;
}

bool inline_calls(Lowering *lowering) {
  Region *body = lowering->host->body;
  Map copies = {.arena = lowering->arena};
  size_t size = 0;
  for (Instruction *at = body->first, *next; at; at = next) {
    bool has_body = at->opcode == OP_CALL && at->callee->body;
    if (has_body && (size > MOST_INSTRUCTIONS || is_recursive(at->callee))) {
      report_error(lowering->context->diagnostics, 2403, at->location,
                   "this call cannot run on the GPU: %s",
                   size > MOST_INSTRUCTIONS ? "the program is too large with every call inlined"
                                            : "it is recursive");
      report_note(lowering->context->diagnostics, at->location,
                  "write it as a loop, or use --target=c");
      return false;
    }
    if (has_body) {
      inline_call(lowering->module, at, &copies);
    }
    next = walk_next(at, body);
    if (has_body) {
      instruction_remove(at);
    }
    size++;
  }
  region_resolve(body);
  replace_exits(lowering);
  // Tidying drops a push that no pop names, so it needs them paired one to one.
  if (!relink_tape(lowering, &copies)) {
    tidy(lowering->module, lowering->host);
  }
  return true;
}
