#include "analyses/activity.h"

#include <string.h>

#include "analyses/raw_pointers.h"

const Input *input_of(InputList inputs, const Object *object) {
  EACH (index, inputs) {
    if (object->root->kind == OBJECT_PARAMETER &&
        inputs.items[index].argument == object->root->address) {
      return &inputs.items[index];
    }
  }
  return NULL;
}

static bool path_names(const char *path, const char *name) {
  size_t length = strlen(name);
  for (const char *part = path; part; part = strchr(part, '.') ? strchr(part, '.') + 1 : NULL) {
    if (!strncmp(part, name, length) && (part[length] == '.' || !part[length])) {
      return true;
    }
  }
  return false;
}

static bool field_is_last(const char *path, const Field *field) {
  const char *dot = strrchr(path, '.');
  return field && !strcmp(dot ? dot + 1 : path, field->name);
}

// Whether `field` is, or lies within, the member of `type` that ends `path`.
static bool field_is_chosen(const char *path, const Type *type, const Field *field, bool within) {
  while (type && type->kind == TYPE_ARRAY) {
    type = type->element;
  }
  for (size_t index = 0; type && index < type->fields.count; index++) {
    const Field *member = type->fields.items[index];
    bool is_chosen = within || field_is_last(path, member);
    if ((is_chosen && (!field || member == field)) ||
        ((is_chosen || member->is_anonymous || path_names(path, member->name)) &&
         field_is_chosen(path, member->type, field, is_chosen))) {
      return true;
    }
  }
  return false;
}

static bool path_chooses(const char *path, const Object *object, const Field *field) {
  if (field_is_chosen(path, object->type, field, false)) {
    return !object->field || path_names(path, object->field->name) ||
           path_chooses(path, object->parent, object->field);
  }
  return object->kind == OBJECT_MEMBER && path_chooses(path, object->parent, object->field);
}

// Whether this member of `object`, or any if null, holds an input when the call begins.
static bool holds_input(const Activity *activity, const Object *object, const Field *field) {
  const Input *input = input_of(activity->inputs, object);
  if (!input || !activity_can_twin(activity, object) ||
      (object->type && !type_holds(object->type, TYPE_FLOAT))) {
    return false;
  }
  EACH (index, input->members) {
    if (path_chooses(input->members.items[index], object, field)) {
      return true;
    }
  }
  return !input->members.count;
}

bool activity_can_twin(const Activity *activity, const Object *object) {
  if (object->kind == OBJECT_MEMBER) {
    const Type *held = object->field ? object->field->type : NULL;
    bool is_untyped = held && held->kind == TYPE_POINTER && held->element == &type_void;
    return !is_untyped && object->root->kind == OBJECT_PARAMETER &&
           activity_can_twin(activity, object->parent);
  }
  return object->kind == OBJECT_ALLOCATION || object->kind == OBJECT_GLOBAL ||
         input_of(activity->inputs, object);
}

bool activity_is_active(const Activity *activity, const Value *value) {
  return map_has(&activity->values, value);
}

bool activity_of_place(const Activity *activity, const Instruction *instruction,
                       const Place *place) {
  EACH (index, place->objects) {
    if (holds_input(activity, place->objects.items[index], place->field)) {
      return true;
    }
  }
  return marks_before(&activity->stores, instruction, place) != NULL;
}

bool activity_reaches(const Activity *activity, const Instruction *instruction) {
  EACH (index, instruction->operands) {
    if (activity_is_active(activity, OPERAND(instruction, index))) {
      return true;
    }
  }
  AccessList accesses = aliases_accesses(activity->aliases, instruction);
  EACH (index, accesses) {
    const Access *access = &accesses.items[index];
    if (access->pointer && activity_of_place(activity, instruction, &access->place)) {
      return true;
    }
  }
  return false;
}

bool operand_has_partial(const Instruction *instruction, size_t index) {
  if (type_scalar(OPERAND(instruction, index)->type)->kind != TYPE_FLOAT ||
      RESULT(instruction)->type->kind != TYPE_FLOAT) {
    return false;
  }
  return instruction->opcode == OP_CONVERT || instruction->opcode == OP_SELECT ||
         opcode_table[instruction->opcode].partials[index];
}

static void activate(Activity *activity, const Value *value) {
  if (value->type->kind == TYPE_FLOAT) {
    activity->changed |= map_add(&activity->values, value);
  }
}

static void taint(Activity *activity, const Value *value) {
  if (value->type->kind == TYPE_INTEGER) {
    activity->changed |= map_add(&activity->tainted, value);
  }
}

static bool is_forced(const Activity *activity, const Instruction *instruction) {
  return activity->forced.is_off && activity->forced.is_off(activity->forced.context, instruction);
}

static void visit_pure(Activity *activity, const Instruction *instruction) {
  EACH (index, instruction->operands) {
    const Value *operand = OPERAND(instruction, index);
    bool is_active = activity_is_active(activity, operand);
    if (is_active && operand_has_partial(instruction, index)) {
      activate(activity, RESULT(instruction));
    }
    if ((is_active && instruction->opcode == OP_BITS) || map_has(&activity->tainted, operand)) {
      taint(activity, RESULT(instruction));
    }
  }
}

// Whether an integer load can only be reading the bytes of floats.
static bool reads_float_bytes(const Activity *activity, const Instruction *load,
                              const Place *place) {
  const Instruction *cast = defined_by(OPERAND(load, 0), OP_CONVERT);
  const Type *source = cast ? OPERAND(cast, 0)->type->element : NULL;
  Place any_type = {.objects = place->objects, .plane = place->plane};
  EACH (index, place->objects) {
    const Object *object = place->objects.items[index];
    const Type *sole = object->type ? type_sole_scalar(object->type) : NULL;
    bool is_bytewise = place->type->size == 1;
    bool only_floats = sole && sole->kind == TYPE_FLOAT && (is_bytewise || !object->site);
    bool never_integers = object->site && !object->site->is_zeroed && object->group->is_punned &&
                          !marks_before(&activity->integer_stores, load, &any_type);
    if (only_floats || never_integers || (source && source->kind == TYPE_FLOAT)) {
      return activity_of_place(activity, load, &any_type);
    }
  }
  return false;
}

// Whether an access may be to the bytes of an active float, or of a pointer to floats.
static bool is_raw_access(const Activity *activity, const Instruction *access) {
  if (access->is_punned || !map_has(&activity->raw_pointers, OPERAND(access, 0))) {
    return false;
  }
  Place place = {.objects = aliases_targets(activity->aliases, OPERAND(access, 0))};
  place.objects = aliases_reachable(activity->aliases, place.objects);
  return activity_of_place(activity, access, &place);
}

// Whether the pointer certainly comes from a detached one, by arithmetic and loads.
static bool is_detached(const Activity *activity, const Value *pointer) {
  while (activity->detaches_pointers &&
         (is_pointer_arithmetic(pointer->definition) || defined_by(pointer, OP_LOAD))) {
    pointer = OPERAND(pointer->definition, 0);
  }
  return detaches_pointer(pointer->definition);
}

static void visit_load(Activity *activity, const Instruction *load) {
  Place place = aliases_place(activity->aliases, load);
  const Value *result = RESULT(load);
  if (result->type->kind == TYPE_FLOAT && activity_of_place(activity, load, &place) &&
      !is_detached(activity, OPERAND(load, 0))) {
    activate(activity, result);
  } else if (result->type->kind == TYPE_INTEGER &&
             (marks_before(&activity->tainted_stores, load, &place) ||
              reads_float_bytes(activity, load, &place) ||
              (result->type->size == 1 && is_raw_access(activity, load)))) {
    taint(activity, result);
  }
}

static void visit_store(Activity *activity, const Instruction *store) {
  Place place = aliases_place(activity->aliases, store);
  const Value *value = OPERAND(store, 1);
  if (activity_is_active(activity, value) ||
      (value->type->kind == TYPE_FLOAT && is_forced(activity, store))) {
    activity->changed |= marks_add(&activity->stores, store, &place);
  } else if (map_has(&activity->tainted, value) ||
             (defined_by(value, OP_LOAD) && is_raw_access(activity, value->definition) &&
              map_has(&activity->raw_pointers, OPERAND(store, 0)))) {
    activity->changed |= marks_add(&activity->tainted_stores, store, &place);
  }
}

static void visit_opaque(Activity *activity, const Instruction *call) {
  Effects effects = effects_of(call);
  if (effects == EFFECTS_OUTPUT || effects == EFFECTS_NONE ||
      (call->callee && call->callee->is_constant) ||
      (activity->forced.is_off && !call_has_rule(call))) {
    return;
  }
  AccessList accesses = aliases_accesses(activity->aliases, call);
  bool is_given = activity_reaches(activity, call);
  if (effects == EFFECTS_UNKNOWN && call->opcode == OP_CALL) {
    const Place *outside = &accesses.items[accesses.count - 1].place;
    if (!activity->leak && (is_given || activity_of_place(activity, call, outside))) {
      activity->leak = call;
      activity->changed = true;
    }
    is_given = activity->leak != NULL;
  }
  if (!is_given) {
    return;
  }
  EACH (index, call->results) {
    activate(activity, call->results.items[index]);
  }
  EACH (index, accesses) {
    if (accesses.items[index].writes && accesses.items[index].pointer) {
      activity->changed |= marks_add(&activity->stores, call, &accesses.items[index].place);
    }
  }
}

// Members that were not chosen must get no derivative, even with the analysis off.
static bool loads_from_partial_input(const Activity *activity, const Instruction *instruction) {
  if (instruction->opcode != OP_LOAD) {
    return false;
  }
  ObjectList objects = aliases_targets(activity->aliases, OPERAND(instruction, 0));
  EACH (index, objects) {
    const Input *input = input_of(activity->inputs, objects.items[index]);
    if (input && input->members.count) {
      return true;
    }
  }
  return false;
}

static void visit(Activity *activity, const Instruction *instruction, HandoverList *handovers) {
  if (has_trait(instruction, TRAIT_PURE)) {
    visit_pure(activity, instruction);
  } else if (instruction->opcode == OP_LOAD) {
    visit_load(activity, instruction);
  } else if (instruction->opcode == OP_STORE || instruction->opcode == OP_ACCUMULATE) {
    visit_store(activity, instruction);
  } else if (instruction_is_opaque(instruction)) {
    visit_opaque(activity, instruction);
  } else if (is_probe(instruction, PROBE_TAP)) {
    // What is tapped needs its adjoint even if no input varies it.
    activate(activity, RESULT(instruction));
  } else if (is_probe(instruction, PROBE_TAP_ARRAY)) {
    Place place = aliases_place(activity->aliases, instruction);
    activity->changed |= marks_add(&activity->stores, instruction, &place);
  }
  handovers_of(activity->aliases->arena, instruction, handovers);
  EACH (index, *handovers) {
    if (activity_is_active(activity, handovers->items[index].from)) {
      activate(activity, handovers->items[index].to);
    } else if (map_has(&activity->tainted, handovers->items[index].from)) {
      taint(activity, handovers->items[index].to);
    }
  }
  if (instruction->results.count && !instruction_is_opaque(instruction) &&
      !call_is_entered(instruction) && !has_trait(instruction, TRAIT_CONTROL) &&
      !instruction->push && RESULT(instruction)->type->kind == TYPE_FLOAT &&
      is_forced(activity, instruction) && !loads_from_partial_input(activity, instruction)) {
    activate(activity, RESULT(instruction));
  }
}

static bool points_to_twin(const Activity *activity, ObjectList objects) {
  EACH (index, objects) {
    if (activity_has_twin(activity, objects.items[index])) {
      return true;
    }
  }
  return false;
}

static void find_twins(Activity *activity) {
  const Aliases *aliases = activity->aliases;
  for (bool changed = true; changed;) {
    changed = false;
    EACH (index, aliases->objects) {
      const Object *object = aliases->objects.items[index];
      if (activity_has_twin(activity, object) || !activity_can_twin(activity, object)) {
        continue;
      }
      bool may_hold_floats =
          !object->type || object->group->is_punned || type_holds(object->type, TYPE_FLOAT);
      if (holds_input(activity, object, NULL) ||
          (may_hold_floats && marks_touch(&activity->stores, object)) ||
          points_to_twin(activity, aliases_contents(aliases, object))) {
        changed |= map_add(&activity->twinned, object);
      }
    }
  }
}

static void find_integer_stores(Activity *activity, const Function *function) {
  EACH_NESTED (instruction, function->body) {
    bool stores_float = instruction->opcode == OP_STORE && !instruction->is_derivative &&
                        OPERAND(instruction, 1)->type->kind == TYPE_FLOAT;
    AccessList accesses = aliases_accesses(activity->aliases, instruction);
    EACH (index, accesses) {
      if (accesses.items[index].writes && !stores_float && instruction->opcode != OP_ACCUMULATE) {
        marks_add(&activity->integer_stores, instruction, &accesses.items[index].place);
      }
    }
  }
}

Activity *activity_analyze(Arena *arena, const Order *order, InputList inputs, Switch forced) {
  Activity *activity = NEW(arena, Activity);
  Map empty = {.arena = arena};
  Marks none = marks_create(order, empty.arena);
  *activity = (Activity){.aliases = order->aliases,
                         .inputs = inputs,
                         .values = empty,
                         .twinned = empty,
                         .tainted = empty,
                         .stores = none,
                         .tainted_stores = none,
                         .integer_stores = none,
                         .raw_pointers = raw_pointers_find(arena, order),
                         .forced = forced};
  EACH (index, inputs) {
    activate(activity, inputs.items[index].argument);
  }
  FunctionList functions = order->aliases->functions;
  EACH (index, functions) {
    find_integer_stores(activity, functions.items[index]);
    EACH_NESTED (instruction, functions.items[index]->body) {
      activity->detaches_pointers |= detaches_pointer(instruction);
    }
  }
  HandoverList handovers = {0};
  do {
    activity->changed = false;
    EACH (index, functions) {
      EACH_NESTED (instruction, functions.items[index]->body) {
        visit(activity, instruction, &handovers);
      }
    }
  } while (activity->changed);
  find_twins(activity);
  return activity;
}

bool activity_has_twin(const Activity *activity, const Object *object) {
  return map_has(&activity->twinned, object);
}

bool activity_may_have_twin(const Activity *activity, const Value *pointer) {
  return points_to_twin(activity, aliases_targets(activity->aliases, pointer)) &&
         !is_detached(activity, pointer);
}

const Object *activity_find_target(const Activity *activity, const Value *pointer, bool has_twin) {
  ObjectList targets = aliases_targets(activity->aliases, pointer);
  EACH (index, targets) {
    if (activity_has_twin(activity, targets.items[index]) == has_twin) {
      return targets.items[index];
    }
  }
  return NULL;
}

bool activity_may_lack_twin(const Activity *activity, const Value *pointer) {
  ObjectList targets = aliases_targets(activity->aliases, pointer);
  EACH (index, targets) {
    const Object *object = targets.items[index];
    const Input *input = input_of(activity->inputs, object);
    bool may_be_detached =
        activity->detaches_pointers && input && input->members.count && pointer != input->argument;
    // The caller marks a constant member with a null pointer in its twin.
    bool may_be_marked = object->kind == OBJECT_MEMBER && !(input && input->has_whole_twin);
    if (may_be_marked || may_be_detached || !activity_has_twin(activity, object)) {
      return true;
    }
  }
  return false;
}
