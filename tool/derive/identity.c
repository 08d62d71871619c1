// Generated code has its own copy of each static that it uses, at another address. This finds where
// that would show: a pointer from outside is compared with the copy, or the copy's address is left
// where the source compares it with the original.
#include "tool/derive/identity.h"

#include "analyses/alias.h"

typedef struct {
  const char *name;
  Location declaration, use;
  bool is_local;
} Finding;

typedef struct {
  const Aliases *aliases;
  Finding found;
  // Addresses that become integers are not followed, so any two may meet.
  Finding copy_as_integer;
  bool has_outsider_as_integer;
  Finding copied_function; // One whose original may be held outside.
  const Instruction *function_comparison;
  bool has_outside_function;
} Search;

static Finding describe(const Global *global, const Instruction *use) {
  return (Finding){global->name ? global->name : "a literal", global->location, use->location,
                   global->is_local && global->name};
}

// A copied static that the pointer may point into, and that the source also points to; or null.
static const Global *find_copy(const Aliases *aliases, const Value *pointer, bool is_compared) {
  ObjectList objects = aliases_targets(aliases, pointer);
  EACH (index, objects) {
    const Global *global =
        objects.items[index]->kind == OBJECT_GLOBAL ? objects.items[index]->address->global : NULL;
    if (global && global->is_static && global->is_read_only &&
        (is_compared ? global->address.is_compared : global->address.is_kept)) {
      return global;
    }
  }
  return NULL;
}

static bool may_be_outside(const Aliases *aliases, const Value *pointer) {
  ObjectList objects = aliases_targets(aliases, pointer);
  EACH (index, objects) {
    const Object *object = objects.items[index];
    if (object->kind != OBJECT_ALLOCATION && object->kind != OBJECT_GLOBAL) {
      return true;
    }
  }
  return false;
}

// Whether the memory outlasts the call, or came before it.
static bool is_lasting(const Aliases *aliases, const Value *pointer) {
  ObjectList objects = aliases_targets(aliases, pointer);
  EACH (index, objects) {
    const Object *object = objects.items[index];
    if (object->kind == OBJECT_GLOBAL ? !object->address->global->is_read_only
                                      : object->kind != OBJECT_ALLOCATION) {
      return true;
    }
  }
  return false;
}

static bool is_function_pointer(const Value *value) {
  return value->type->kind == TYPE_POINTER && value->type->element->kind == TYPE_FUNCTION;
}

static void note_comparison(Search *search, const Instruction *test) {
  Value *roots[] = {pointer_root(OPERAND(test, 0)), pointer_root(OPERAND(test, 1))};
  for (size_t side = 0; roots[0] != roots[1] && side < 2; side++) {
    const Global *copy = find_copy(search->aliases, roots[side], false);
    // The ends of one array may both be anything that a function is given.
    bool is_any_array = test->opcode != OP_EQUAL && test->opcode != OP_NOT_EQUAL &&
                        may_be_outside(search->aliases, roots[side]);
    if (copy && !is_any_array && may_be_outside(search->aliases, roots[!side])) {
      search->found = describe(copy, test);
    }
  }
}

// The front end compares the source's function pointers as integers, unlike its own.
static void note_conversion(Search *search, const Instruction *conversion) {
  const Value *pointer = OPERAND(conversion, 0);
  if (is_function_pointer(pointer)) {
    search->function_comparison = conversion;
    return;
  }
  const Global *copy = find_copy(search->aliases, pointer, true);
  search->copy_as_integer =
      copy && copy->address.is_kept ? describe(copy, conversion) : search->copy_as_integer;
  search->has_outsider_as_integer |= may_be_outside(search->aliases, pointer);
}

static void note_departure(Search *search, Value *pointer, const Instruction *use) {
  const Global *copy = find_copy(search->aliases, pointer, true);
  const Value *root = pointer_root(pointer);
  const Function *function = root->kind == VALUE_FUNCTION ? root->function : NULL;
  if (copy) {
    search->found = describe(copy, use);
  } else if (function && function->address.is_compared) {
    search->found = (Finding){function->name, function->location, use->location, false};
  }
}

static void note_instruction(Search *search, const Instruction *instruction) {
  const Aliases *aliases = search->aliases;
  Opcode opcode = instruction->opcode;
  bool takes_pointer =
      instruction->operands.count && OPERAND(instruction, 0)->type->kind == TYPE_POINTER;
  if (takes_pointer && (has_trait(instruction, TRAIT_COMPARES) || opcode == OP_DISTANCE)) {
    note_comparison(search, instruction);
  } else if (takes_pointer && opcode == OP_CONVERT &&
             RESULT(instruction)->type->kind == TYPE_INTEGER) {
    note_conversion(search, instruction);
  } else if (opcode == OP_STORE && is_lasting(aliases, OPERAND(instruction, 0))) {
    note_departure(search, OPERAND(instruction, 1), instruction);
  } else if (instruction_is_opaque(instruction) && effects_of(instruction) == EFFECTS_UNKNOWN) {
    // The last operand of an indirect call is only called.
    for (size_t index = 0; index + (opcode == OP_CALL_INDIRECT) < instruction->operands.count;
         index++) {
      note_departure(search, OPERAND(instruction, index), instruction);
    }
  }
  search->has_outside_function |= instruction->results.count &&
                                  is_function_pointer(RESULT(instruction)) &&
                                  (opcode == OP_LOAD ? is_lasting(aliases, OPERAND(instruction, 0))
                                                     : instruction_is_opaque(instruction));
}

static Finding find_mistaken_copy(Arena *arena, Function *root) {
  Search search = {.aliases = aliases_analyze(arena, root, false)};
  EACH (index, search.aliases->functions) {
    EACH_NESTED (instruction, search.aliases->functions.items[index]->body) {
      note_instruction(&search, instruction);
    }
  }
  EACH (index, root->body->arguments) {
    search.has_outside_function |= is_function_pointer(root->body->arguments.items[index]);
  }
  EACH (index, root->body->yields) {
    note_departure(&search, root->body->yields.items[index],
                   &(Instruction){.location = root->location});
  }
  FunctionList reached = search.function_comparison && search.has_outside_function
                             ? functions_reached(arena, root)
                             : (FunctionList){0};
  EACH (index, reached) {
    const Function *function = reached.items[index];
    if (function->address.is_kept) {
      return (Finding){function->name, function->location, search.function_comparison->location,
                       false};
    }
  }
  return search.found.name || !search.has_outsider_as_integer ? search.found
                                                              : search.copy_as_integer;
}

bool check_identities(const Context *context, Function *root) {
  Arena arena = {0};
  Finding finding = find_mistaken_copy(&arena, root);
  arena_release(&arena);
  if (!finding.name || (context->module->embeds && !finding.is_local)) {
    context->module->needs_source |= finding.name != NULL;
    return true;
  }
  report_error(context->diagnostics, 2013, finding.use,
               "this depends on the address of '%s', which is static", finding.name);
  report_note(context->diagnostics, finding.declaration, "%s",
              context->module->embeds ? "move it out of its function, to file scope"
                                      : "code in another file cannot share it; pass --embed and "
                                        "build the output in place of this file");
  return false;
}
