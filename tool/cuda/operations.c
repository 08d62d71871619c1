// The tape, the heap and failures, inside kernels. Only serial kernels have any of them.
#include <string.h>

#include "tool/cuda/lowering.h"
#include "tool/emit/text.h"

static void add_heap_operand(Lowering *lowering, Instruction *instruction) {
  if (!lowering->heap) {
    Region *body = lowering->host->body;
    Builder top = {.module = lowering->module, .region = body, .before = body->first};
    lowering->heap =
        named(build_text(&top, type_pointer(&lowering->module->types, &type_void),
                         "gad_take(call, &call->scratch, 1, sizeof(gad_heap), gad_zeroed)", NULL),
              "heap");
  }
  APPEND(lowering->arena, instruction->operands, lowering->heap);
}

// Null if the operation does not use the gad_heap, which is then its last operand.
static const char *heap_text(Arena *arena, const Instruction *instruction) {
  switch (instruction->opcode) {
  case OP_PUSH:
    return arena_format(arena, "gad_push<%s>($1, $0)",
                        scalar_spelling(OPERAND(instruction, 0)->type));
  case OP_POP:
    return RESULT(instruction)->type->kind == TYPE_POINTER
               ? "gad_memory{gad_pop<void *>($0)}"
               : arena_format(arena, "gad_pop<%s>($0)", scalar_spelling(RESULT(instruction)->type));
  case OP_SCRATCH: {
    size_t size = RESULT(instruction)->type->element->size;
    return arena_format(arena, "gad_scratch($1, $0, %zu, %s)", size ? size : 1,
                        instruction->is_zeroed ? "true" : "false");
  }
  case OP_MARK:
    return "gad_mark($0)";
  case OP_RELEASE:
    return "gad_release($1, $0)";
  default:
    return NULL;
  }
}

static const char *library_text(Arena *arena, const Instruction *instruction) {
  switch (instruction->opcode) {
  case OP_MALLOC:
    return instruction->is_zeroed ? "gad_allocate($0, 1, true)" : "gad_allocate($0, 1, false)";
  case OP_COPY:
    return "gad_move($0, $1, $2)";
  case OP_FILL:
    return "gad_fill($0, $1, $2)";
  case OP_BITS:
    return RESULT(instruction)->type->kind == TYPE_POINTER
               ? "gad_memory{gad_bits<void *>($0)}"
               : arena_format(arena, "gad_bits<%s>($0)",
                              scalar_spelling(RESULT(instruction)->type));
  case OP_FAIL:
    return arena_format(arena, "gad_stop(%s)",
                        string_literal(arena, instruction->text, strlen(instruction->text)));
  default:
    return NULL;
  }
}

void lower_device_operations(Lowering *lowering) {
  EACH (index, lowering->output->kernels) {
    EACH_NESTED (instruction, lowering->output->kernels.items[index]->function->body) {
      const char *text = heap_text(lowering->arena, instruction);
      if (text) {
        add_heap_operand(lowering, instruction);
      }
      text = text ? text : library_text(lowering->arena, instruction);
      if (text) {
        turn_into_text(instruction, text);
        lowering->output->needs_serial_support = true;
      }
    }
  }
  if (lowering->heap) {
    Location location = lowering->host->location;
    Builder last = kernel_begin(lowering, location, "Frees the tape", &lowering->serial);
    build_text(&last, NULL, "gad_free_heap($0)", VALUES(lowering->heap));
    launch_serial(lowering, &(Builder){.module = lowering->module,
                                       .region = lowering->host->body,
                                       .location = location});
  }
}
