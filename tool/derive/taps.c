// Gradient taps: the reverse sweep hands an adjoint to the user's callback.
#include "tool/derive/derive.h"
#include "tool/derive/rules.h"
#include "tool/derive/sweep.h"

// Reads of a table that never changes are folded to its values.
static bool can_have_adjoint(const Facts *facts, const Value *pointer) {
  ObjectList objects = aliases_targets(facts->aliases, pointer);
  EACH (index, objects) {
    const Object *object = objects.items[index];
    if (object->kind == OBJECT_GLOBAL && object->address->global->is_read_only) {
      return false;
    }
  }
  return activity_may_have_twin(facts->true_activity, pointer);
}

void check_tap(const Facts *facts, const Instruction *tap) {
  Diagnostics *diagnostics = facts->context->diagnostics;
  const Function *callback = tap->probe->callback;
  if (!callback->body) {
    report_error(diagnostics, ERROR_PROBE_CALLBACK, tap->location,
                 "gadc cannot use the body of this tap's callback, '%s'", callback->name);
    report_note(diagnostics, callback->opaque_location, "%s",
                callback->opaque_reason ? callback->opaque_reason : "it has none");
  } else if (is_probe(tap, PROBE_TAP_ARRAY) && !can_have_adjoint(facts, OPERAND(tap, 0))) {
    report_error(diagnostics, ERROR_PROBE_NO_ADJOINT, tap->location,
                 "the memory that is tapped here is constant, so it has no adjoint");
    report_note(diagnostics, tap->location, "add it to --wrt, or tap a copy of it");
  }
}

// Adjoints are added to, so an input's twin may hold earlier batches. An output's holds its seed,
// which does belong to the adjoint.
static bool twin_may_start_dirty(const Reverser *reverser, const Value *pointer) {
  ObjectList objects = aliases_targets(reverser->facts->aliases, pointer);
  EACH (index, objects) {
    const Input *input = input_of(reverser->facts->activity->inputs, objects.items[index]);
    if (input && input->is_output) {
      return false;
    }
  }
  return targets_outside(&reverser->mirror, pointer);
}

// Sets `copy` to the tapped part of the twin, less `start` if there is one.
static void copy_twin(Reverser *reverser, Builder *builder, const Instruction *tap, Value *shadow,
                      Value *length, Value *start, Value *copy) {
  Instruction *loop = build_for(builder, build_number(builder, length->type, 0), length, "k");
  Builder inside = builder_in(builder, loop->regions[0]);
  Value *adjoint = build_load(&inside, build_element(&inside, shadow, loop_index(loop)));
  adjoint->definition->plane = PLANE_ADJOINT;
  adjoint->definition->is_punned = targets_punned(&reverser->mirror, OPERAND(tap, 0));
  if (start) {
    Value *before = build_load(&inside, build_element(&inside, start, loop_index(loop)));
    adjoint = build_binary(&inside, OP_SUBTRACT, adjoint, before);
  }
  build_store(&inside, build_element(&inside, copy, loop_index(loop)),
              build_convert(&inside, adjoint, copy->type->element));
}

void forward_tap(Reverser *reverser, Builder *builder, const Instruction *tap) {
  Mirror *mirror = &reverser->mirror;
  Value *tapped = OPERAND(tap, 0);
  if (is_probe(tap, PROBE_TAP)) {
    mirror_bind(mirror, RESULT(tap), SIDE_ORIGINAL, recover(reverser, tapped));
  } else if (twin_may_start_dirty(reverser, tapped)) {
    Value *length = recover(reverser, OPERAND(tap, 1));
    Value *start = build_allocation(builder, OP_SCRATCH, tapped->type->element, length, "before");
    Value *shadow = shadow_of(mirror, tapped);
    Builder inside = where_twin_exists(mirror, builder, tapped);
    copy_twin(reverser, &inside, tap, shadow, length, NULL, start);
    map_put(&reverser->replaced, tap, start);
  }
}

static Builder where_tap_fires(Builder *builder, const Instruction *tap) {
  Probe *probe = NEW(builder->module->arena, Probe);
  *probe = (Probe){.kind = PROBE_TAP_TEST, .names = tap->probe->names};
  Instruction *test = build_instruction(builder, OP_PROBE, &type_bool, NULL, NULL, NULL);
  test->probe = probe;
  Instruction *branch = build_if(builder, RESULT(test));
  branch->comment =
      arena_format(builder->module->arena, "The tap calls %s.", tap->probe->callback->name);
  return builder_in(builder, branch->regions[0]);
}

bool is_tap_call(const Instruction *call) {
  const Instruction *branch = call->parent->owner;
  return branch && branch->opcode == OP_IF && defined_by(OPERAND(branch, 0), OP_PROBE);
}

// The callback gets a copy, so that it can neither change the adjoints nor see their planes.
static void reverse_array_tap(Reverser *reverser, Sweep *sweep, const Instruction *tap) {
  Mirror *mirror = &reverser->mirror;
  Function *callback = tap->probe->callback;
  const Type *taken = type_canonical(callback->parameters.items[0].declared);
  bool takes_array = taken->kind == TYPE_POINTER;
  Value *start = map_get(&reverser->replaced, tap);
  start = start ? save_value(reverser, sweep, start) : NULL;
  Value *length = recover(reverser, OPERAND(tap, 1));
  Value *shadow = shadow_of(mirror, OPERAND(tap, 0));
  Builder inside = where_twin_exists(mirror, &sweep->reverse, OPERAND(tap, 0));
  inside = where_tap_fires(&inside, tap);
  Value *copy =
      build_allocation(&inside, OP_LOCAL, takes_array ? taken->element : taken, length, "adjoint");
  copy_twin(reverser, &inside, tap, shadow, length, start, copy);
  Value *arguments[] = {takes_array ? copy : build_load(&inside, copy), length};
  call_rule(&inside, callback, NULL, (ValueList){arguments, 1 + takes_array, 2});
}

void reverse_tap(Reverser *reverser, Sweep *sweep, const Instruction *tap) {
  if (is_probe(tap, PROBE_TAP_ARRAY)) {
    reverse_array_tap(reverser, sweep, tap);
    return;
  }
  Value *adjoint = adjoint_of(sweep, RESULT(tap));
  add_adjoint(reverser, sweep, OPERAND(tap, 0), adjoint);
  Builder inside = where_tap_fires(&sweep->reverse, tap);
  adjoint = adjoint ? adjoint : build_number(&inside, RESULT(tap)->type, 0);
  call_rule(&inside, tap->probe->callback, NULL, (ValueList){&adjoint, 1, 1});
}
