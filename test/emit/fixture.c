#include "test/emit/fixture.h"

#include <stdlib.h>
#include <string.h>

#include "ir/verify.h"

int fixture_start(void **state) {
  Fixture *fixture = calloc(1, sizeof *fixture);
  if (!fixture) {
    return -1;
  }
  *state = fixture;
  fixture->arena = &fixture->storage;
  fixture->module = module_create(fixture->arena);
  fixture->request.name = "f";
  const char *temporary = getenv("TMPDIR");
  fixture->folder =
      mkdtemp(arena_format(fixture->arena, "%s/gadc-emit-XXXXXX", temporary ? temporary : "/tmp"));
  fixture->options = (EmitOptions){.folder = fixture->folder};
  APPEND(fixture->arena, fixture->options.sources, "input.c");
  return fixture->folder ? 0 : -1;
}

int fixture_end(void **state) {
  Fixture *fixture = *state;
  int status = getenv("GAD_KEEP_FILES")
                   ? 0
                   : system(arena_format(fixture->arena, "rm -r '%s'", fixture->folder));
  arena_release(fixture->arena);
  free(fixture);
  return status;
}

const Type *pointer_to(Fixture *fixture, const Type *type) {
  return type_pointer(&fixture->module->types, type);
}

Value *integer(Fixture *fixture, const Type *type, int64_t number) {
  return constant_integer(fixture->module, type, number);
}

Value *real(Fixture *fixture, double number) {
  return constant_float(fixture->module, &type_double, number);
}

Function *begin_function(Fixture *fixture, const char *name, const Type *result) {
  Function *function = function_create(fixture->module, name);
  function->is_static = true;
  function->declared_result = result;
  function->body = region_create(fixture->module, NULL);
  if (type_is_aggregate(result)) {
    region_add_argument(fixture->module, function->body, pointer_to(fixture, result), "result");
  }
  fixture->function = function;
  fixture->builder = (Builder){.module = fixture->module, .region = function->body};
  return function;
}

Value *add_parameter(Fixture *fixture, const Type *declared, const char *name) {
  APPEND(fixture->arena, fixture->function->parameters,
         ((Parameter){.name = name, .declared = declared}));
  const Type *type = type_canonical(declared);
  return region_add_argument(fixture->module, fixture->function->body,
                             type_is_aggregate(type) ? pointer_to(fixture, type) : type, name);
}

void add_yield(Fixture *fixture, Value *value) {
  APPEND(fixture->arena, fixture->function->body->yields, value);
}

Entry *add_entry(Fixture *fixture) {
  Function *function = fixture->function;
  Entry *entry = NEW(fixture->arena, Entry);
  *entry = (Entry){.request = &fixture->request,
                   .name = function->name,
                   .declared_result = function->declared_result,
                   .function = function};
  EACH (index, function->parameters) {
    const Parameter *parameter = &function->parameters.items[index];
    APPEND(fixture->arena, entry->parameters,
           ((EntryParameter){.name = parameter->name, .declared = parameter->declared}));
  }
  APPEND(fixture->arena, fixture->product.entries, entry);
  return entry;
}

Value *add(Builder *builder, Opcode opcode, const Type *type, Value *x, Value *y, Value *z) {
  Instruction *instruction = build_instruction(builder, opcode, type, x, y, z);
  return instruction->results.count ? RESULT(instruction) : NULL;
}

void write_file(Fixture *fixture, const char *name, const char *text) {
  FILE *file = fopen(arena_format(fixture->arena, "%s/%s", fixture->folder, name), "w");
  if (!file) {
    abort();
  }
  fputs(text, file);
  assert_int_equal(fclose(file), 0);
}

static const char *emitted(Fixture *fixture,
                           void (*print)(Module *, const Product *, const EmitOptions *, FILE *)) {
  char *text = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&text, &size);
  print(fixture->module, &fixture->product, &fixture->options, stream);
  assert_int_equal(fclose(stream), 0);
  const char *copy = arena_format(fixture->arena, "%s", text);
  free(text);
  return copy;
}

void emit(Fixture *fixture) {
  EACH (entry, fixture->product.entries) {
    FunctionList functions =
        functions_reached(fixture->arena, fixture->product.entries.items[entry]->function);
    EACH (index, functions) {
      assert_true(verify_function(functions.items[index], stderr));
    }
  }
  fixture->source = emitted(fixture, emit_source);
  fixture->header = emitted(fixture, emit_header);
  assert_true(!strcmp(fixture->source, emitted(fixture, emit_source)));
  write_file(fixture, "f.c", fixture->source);
  write_file(fixture, "f.h", fixture->header);
}

void run_command(Fixture *fixture, const char *command) {
  if (system(arena_format(fixture->arena, "cd '%s' && %s", fixture->folder, command))) {
    fail_msg("in %s: %s", fixture->folder, command);
  }
}

void run_program(Fixture *fixture, const char *compiler, const char *program) {
  write_file(fixture, "main.c",
             arena_format(fixture->arena,
                          "#define _GNU_SOURCE\n#include <assert.h>\n#include <errno.h>\n"
                          "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
                          "#include <string.h>\n#include \"f.h\"\n%s\n",
                          program));
  run_command(fixture, arena_format(fixture->arena,
                                    "%s -Wall -Wextra -Werror -c f.c && %s -O0 -w main.c f.o -lm &&"
                                    " ASAN_OPTIONS=allocator_may_return_null=1 ./a.out",
                                    compiler, compiler));
}

void assert_contains(const char *text, const char *part) {
  if (!strstr(text, part)) {
    fail_msg("no '%s' in:\n%s", part, text);
  }
}
