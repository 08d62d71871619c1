// The order in which the simplifying passes run.
#include "tool/simplify/kinks.h"
#include "tool/simplify/simplify.h"

enum { MOST_ROUNDS = 6 };

typedef bool FunctionPass(Module *module, Function *function);
typedef bool ProgramPass(const Context *context, const Aliases *aliases);

static bool on_each_function(Module *module, Function *root, FunctionPass *pass) {
  Arena arena = {0};
  FunctionList functions = functions_entered(&arena, root);
  bool changed = false;
  EACH (index, functions) {
    changed |= pass(module, functions.items[index]);
  }
  arena_release(&arena);
  if (changed) {
    tidy(module, root);
  }
  return changed;
}

static bool with_aliases(const Context *context, Function *root, ProgramPass *pass) {
  Arena arena = {0};
  bool changed = pass(context, aliases_analyze(&arena, root, context->settings->may_alias));
  arena_release(&arena);
  if (changed) {
    tidy(context->module, root);
  }
  return changed;
}

static bool has_loops(Function *root) {
  Arena arena = {0};
  FunctionList functions = functions_entered(&arena, root);
  bool found = false;
  EACH (index, functions) {
    EACH_NESTED (instruction, functions.items[index]->body) {
      found |= instruction_is_loop(instruction);
    }
  }
  arena_release(&arena);
  return found;
}

void normalize(const Context *context, Function *root) {
  tidy(context->module, root);
  for (int round = 0;
       round < MOST_ROUNDS && on_each_function(context->module, root, expand_typed_copies);
       round++) {
  }
  with_aliases(context, root, expand_untyped_copies);
  if (with_aliases(context, root, localize_heap)) {
    with_aliases(context, root, sink_locals);
  }
}

static bool hoist_for_derivation(const Context *context, const Aliases *aliases) {
  return hoist_invariants(context, aliases, false);
}

static bool hoist_all(const Context *context, const Aliases *aliases) {
  return hoist_invariants(context, aliases, true);
}

static bool count_all_loops(const Context *context, const Aliases *aliases) {
  bool changed = hoist_for_derivation(context, aliases);
  EACH (index, aliases->functions) {
    changed |= count_loops(context, aliases->functions.items[index]);
  }
  return changed;
}

void find_counted_loops(const Context *context, Function *root) {
  bool changed = has_loops(root);
  for (int round = 0; changed && round < MOST_ROUNDS; round++) {
    changed = with_aliases(context, root, count_all_loops);
    changed |= on_each_function(context->module, root, remove_inductions);
    changed |= on_each_function(context->module, root, unroll_small_loops);
  }
}

static bool recognize_all_accumulations(const Context *context, const Aliases *aliases) {
  EACH (index, aliases->functions) {
    recognize_accumulations(context, aliases->functions.items[index]);
  }
  return true;
}

void simplify_loops(const Context *context, Function *root, InputList inputs) {
  on_each_function(context->module, root, follow_sides);
  with_aliases(context, root, smooth_squared_roots);
  if (context->entry->mode == MODE_HVP || context->entry->mode == MODE_HESSIAN) {
    on_each_function(context->module, root, shape_norms);
  }
  find_counted_loops(context, root);
  if (!has_loops(root)) {
    return;
  }
  if (with_aliases(context, root, flatten_row_tables)) {
    find_counted_loops(context, root);
  }
  const Settings *settings = context->settings;
  bool runs_side_by_side = settings->vectorizes || settings->uses_threads;
  for (int round = 0;
       runs_side_by_side && round < MOST_ROUNDS && with_aliases(context, root, borrow_globals);
       round++) {
  }
  with_aliases(context, root, recognize_all_accumulations);
  for (int round = 0; round < MOST_ROUNDS && with_aliases(context, root, privatize_buffers);
       round++) {
  }
  Arena arena = {0};
  const Aliases *aliases = aliases_analyze(&arena, root, settings->may_alias);
  if (runs_side_by_side && run_streams_ahead(context, aliases, inputs)) {
    tidy(context->module, root);
    aliases = aliases_analyze(&arena, root, settings->may_alias);
  }
  const Order *order = order_analyze(&arena, aliases);
  const Activity *activity = activity_analyze(&arena, order, inputs, (Switch){0});
  bool changed = isolate_winners(context, activity);
  if (split_recurrences(context, activity) || changed) {
    tidy(context->module, root);
  }
  arena_release(&arena);
}

void tighten_loops(const Context *context, Function *root) {
  tidy(context->module, root);
  keep_decisions_exact(context, root);
  if (has_loops(root)) {
    on_each_function(context->module, root, remove_inductions);
    with_aliases(context, root, hoist_all);
    if (on_each_function(context->module, root, share_reciprocals)) {
      with_aliases(context, root, hoist_all);
    }
    with_aliases(context, root, promote_accumulations);
  }
}

void drop_derivative_marks(Function *root) {
  Arena arena = {0};
  FunctionList functions = functions_entered(&arena, root);
  EACH (index, functions) {
    EACH_NESTED (instruction, functions.items[index]->body) {
      if (instruction->opcode == OP_DETACH || instruction->opcode == OP_PROXY) {
        value_replace(RESULT(instruction), OPERAND(instruction, 0));
      }
    }
    region_resolve(functions.items[index]->body);
  }
  arena_release(&arena);
}
