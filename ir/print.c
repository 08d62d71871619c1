#include "ir/print.h"

#include <ctype.h>
#include <inttypes.h>

typedef struct {
  FILE *stream;
  Map numbers;
} Printer;

static void print_type(FILE *stream, const Type *type) {
  if (type->name || !type->element) {
    fputs(type->name ? type->name : "struct", stream);
    return;
  }
  print_type(stream, type->element);
  if (type->kind == TYPE_ARRAY) {
    fprintf(stream, "[%zu]", type->length);
  } else {
    fputs(type->kind == TYPE_POINTER   ? "*"
          : type->kind == TYPE_LANES   ? " lanes"
          : type->kind == TYPE_COMPLEX ? " complex"
                                       : "()",
          stream);
  }
}

static void print_value(Printer *printer, const Value *value) {
  FILE *stream = printer->stream;
  if (value->kind == VALUE_INTEGER) {
    fprintf(stream, "%" PRId64, value->integer);
  } else if (value->kind == VALUE_FLOAT) {
    fprintf(stream, "%.17Lg", value->real);
  } else if (value->kind == VALUE_FUNCTION) {
    fprintf(stream, "@%s", value->function->name);
  } else if (value->kind == VALUE_GLOBAL) {
    fprintf(stream, "@%s", value->name ? value->name : "literal");
  } else {
    if (!map_number(&printer->numbers, value)) {
      map_put_number(&printer->numbers, value, printer->numbers.count + 1);
    }
    fprintf(stream, "%s%%%zu", value->name ? value->name : "",
            map_number(&printer->numbers, value));
  }
}

static void print_values(Printer *printer, ValueList values, bool with_types) {
  EACH (index, values) {
    fputs(index ? ", " : "", printer->stream);
    print_value(printer, values.items[index]);
    if (with_types) {
      fputs(": ", printer->stream);
      print_type(printer->stream, values.items[index]->type);
    }
  }
}

static void print_region(Printer *printer, const Region *region, int indent);

static void print_instruction(Printer *printer, const Instruction *instruction, int indent) {
  FILE *stream = printer->stream;
  fprintf(stream, "%*s", indent, "");
  print_values(printer, instruction->results, true);
  fputs(instruction->results.count ? " = " : "", stream);
  for (const char *letter = opcode_table[instruction->opcode].name; *letter; letter++) {
    fputc(tolower((unsigned char)*letter), stream);
  }
  const char *detail = instruction->callee  ? instruction->callee->name
                       : instruction->field ? instruction->field->name
                                            : instruction->text;
  if (detail) {
    fprintf(stream, " '%s'", detail);
  }
  fputs(instruction->operands.count ? " " : "", stream);
  print_values(printer, instruction->operands, false);
  if (instruction->stride) {
    fputs(" by ", stream);
    print_value(printer, instruction->stride);
  }
  fprintf(stream, "%s%s%s%s", instruction->is_zeroed ? " zeroed" : "",
          instruction->is_punned ? " punned" : "", instruction->is_pinned ? " pinned" : "",
          instruction->is_descending ? " descending" : "");
  EACH_REGION (region, instruction) {
    fputs(region == instruction->regions[1] ? " else" : "", stream);
    print_region(printer, region, indent);
  }
  fputc('\n', stream);
}

static void print_region(Printer *printer, const Region *region, int indent) {
  FILE *stream = printer->stream;
  if (region->arguments.count) {
    fputs(" (", stream);
    print_values(printer, region->arguments, true);
    fputc(')', stream);
  }
  fputs(" {\n", stream);
  EACH_INSTRUCTION (instruction, region) {
    print_instruction(printer, instruction, indent + 2);
  }
  if (region->yields.count) {
    fprintf(stream, "%*syield ", indent + 2, "");
    print_values(printer, region->yields, false);
    fputc('\n', stream);
  }
  fprintf(stream, "%*s}", indent, "");
  if (region->condition) {
    fputs(" while ", stream);
    print_value(printer, region->condition);
  }
}

void print_function(const Function *function, FILE *stream) {
  Arena arena = {0};
  fprintf(stream, "function %s", function->name);
  if (function->body) {
    print_region(&(Printer){stream, {.arena = &arena}}, function->body, 0);
  }
  fputc('\n', stream);
  arena_release(&arena);
}
