// What an entry asks of its caller: no null adjoint, and no overlap with what is written.
#include <string.h>

#include "tool/entry/entry.h"
#include "tool/entry/layout.h"

typedef struct {
  const EntryParameter *parameter;
  Value *pointer;
  Value *bytes; // Null if unknown.
  bool is_written;
} Block;

// Where a length is unknown, the first byte stands for the block.
static void require_apart(Builder *builder, const Entry *entry, const Block *a, const Block *b) {
  Module *module = builder->module;
  Global *message = NEW(module->arena, Global);
  message->string = arena_format(module->arena, "%s: %s overlaps %s", entry->name,
                                 a->parameter->name, b->parameter->name);
  message->type = message->declared =
      type_array(&module->types, &type_char, strlen(message->string) + 1);
  message->is_defined = message->is_static = message->is_read_only = message->is_local = true;
  Value *one = build_number(builder, &type_long, 1);
  Instruction *check = build_support(builder, "require_apart", NULL, a->pointer,
                                     a->bytes ? a->bytes : one, b->pointer);
  APPEND(module->arena, check->operands, b->bytes ? b->bytes : one);
  APPEND(module->arena, check->operands, constant_global(module, message));
}

static bool must_be_apart(const Block *a, const Block *b) {
  bool a_is_original = a->parameter->role == ROLE_ORIGINAL;
  bool b_is_original = b->parameter->role == ROLE_ORIGINAL;
  if (a->parameter->role == b->parameter->role) {
    return a_is_original ? a->is_written || b->is_written
                         : a->parameter->is_written || b->parameter->is_written;
  }
  // A direction that is only read may be anything, even the point itself.
  return a->is_written || b->is_written || (!a_is_original && !b_is_original);
}

// Even with -fmay-alias, a derivative would be lost if an output were read as constant data.
static bool hides_output(const Signature *signature, const Block *output, const Block *other) {
  if (output->parameter->role != ROLE_ORIGINAL || other->parameter->role != ROLE_ORIGINAL) {
    return false;
  }
  return output->parameter->is_written && !has_derivative(signature, other->parameter->source) &&
         type_leads_to_floats(other->parameter->declared);
}

static Block describe_block(const EntryBuilder *building, Builder *builder, size_t position) {
  const Signature *signature = building->signature;
  Value *const *arguments = builder->region->arguments.items;
  const EntryParameter *parameter = &building->entry->parameters.items[position];
  Block block = {parameter, arguments[signature->first + position], NULL,
                 parameter->role != ROLE_TANGENT || parameter->is_written};
  const Type *element = block.pointer->type->element;
  if (parameter->role == ROLE_MATRIX) {
    Frame frame = frame_measure(builder, signature, arguments);
    Value *columns = frame_count(&frame, builder, AXIS_COLUMNS);
    Value *rows =
        building->entry->mode == MODE_HESSIAN ? columns : frame_count(&frame, builder, AXIS_ROWS);
    Value *count = build_binary(builder, OP_MULTIPLY, rows, columns);
    block.bytes =
        named(build_with_number(builder, OP_MULTIPLY, count, sizeof(double)), "out_bytes");
    return block;
  }
  bool is_single =
      parameter->role == ROLE_RESULT_TANGENT ||
      type_canonical(signature->source->parameters.items[parameter->source].declared)->kind !=
          TYPE_POINTER;
  Value *count = is_single ? build_number(builder, &type_long, 1) : NULL;
  if (!is_single && signature->roles[parameter->source].length_is_firm) {
    count = entry_build_length(building, builder, arguments, parameter->source);
  }
  if (count && element->size) {
    block.bytes = named(build_with_number(builder, OP_MULTIPLY, count, (int)element->size),
                        arena_format(builder->module->arena, "%s_bytes", parameter->name));
  }
  if (parameter->role == ROLE_ORIGINAL) {
    block.is_written = signature->roles[parameter->source].is_changed;
  }
  return block;
}

static void check_null(const EntryBuilder *building, Builder *builder, const Block *block) {
  const Signature *signature = building->signature;
  const EntryParameter *parameter = block->parameter;
  if (parameter->role == ROLE_ORIGINAL) {
    return;
  }
  Value *is_missing = build_with_number(builder, OP_EQUAL, block->pointer, 0);
  if (parameter->role == ROLE_MATRIX) {
    is_missing = build_binary(builder, OP_AND, is_missing,
                              build_with_number(builder, OP_GREATER, block->bytes, 0));
  } else if (parameter->role != ROLE_RESULT_TANGENT &&
             type_canonical(signature->source->parameters.items[parameter->source].declared)
                     ->kind == TYPE_POINTER) {
    Value *original = builder->region->arguments.items[signature->first + parameter->source];
    is_missing = build_binary(builder, OP_AND, is_missing,
                              build_with_number(builder, OP_NOT_EQUAL, original, 0));
  }
  build_fail_if(builder, is_missing,
                arena_format(builder->module->arena, "%s: %s is null", building->entry->name,
                             parameter->name));
}

void entry_check_arguments(EntryBuilder *building) {
  Module *module = building->context->module;
  const Entry *entry = building->entry;
  Function *check =
      function_create(module, arena_format(module->arena, "%s_check_arguments", entry->name));
  check->location = entry->function->location;
  check->is_static = check->is_noinline = true;
  check->body = region_create(module, NULL);
  ValueList arguments = entry->function->body->arguments;
  EACH (index, arguments) {
    region_add_argument(module, check->body, arguments.items[index]->type,
                        arguments.items[index]->name);
  }
  Builder builder = builder_in(&building->builder, check->body);
  LIST(Block) blocks = {0};
  EACH (index, entry->parameters) {
    const Type *type = type_canonical(entry->parameters.items[index].declared);
    if (type->kind == TYPE_POINTER && type->element->kind != TYPE_FUNCTION &&
        entry->parameters.items[index].role != ROLE_SEED) {
      Block block = describe_block(building, &builder, index);
      APPEND(module->arena, blocks, block);
      check_null(building, &builder, &block);
    }
  }
  for (size_t later = 1; later < blocks.count; later++) {
    for (size_t earlier = 0; earlier < later; earlier++) {
      const Block *a = &blocks.items[later];
      const Block *b = &blocks.items[earlier];
      if (building->context->settings->may_alias
              ? hides_output(building->signature, a, b) || hides_output(building->signature, b, a)
              : must_be_apart(a, b)) {
        require_apart(&builder, entry, a, b);
      }
    }
  }
  build_call(&building->builder, check, arguments);
}
