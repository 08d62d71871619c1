// The input is the text of --at. It is parsed, and then fills the arguments of this function:
//
//   struct node { double k; float w[2]; _Bool on; struct node *next; };
//   void f(int n, unsigned char c, double *x, double *y, double **rows, struct node *model,
//          struct node pair, double _Complex z, char *name, void *context);
#include "test/fuzz/harness.h"
#include "tool/run/program/arguments.h"

static const Type *node_type(Arena *arena, Types *types) {
  Type *node = NEW(arena, Type);
  *node = (Type){.kind = TYPE_RECORD, .size = 32, .alignment = 8, .name = "struct node"};
  const Field fields[] = {{.name = "k", .type = &type_double},
                          {.name = "w", .type = type_array(types, &type_float, 2), .offset = 8},
                          {.name = "on", .type = &type_bool, .offset = 16},
                          {.name = "next", .type = type_pointer(types, node), .offset = 24}};
  for (size_t index = 0; index < sizeof fields / sizeof *fields; index++) {
    Field *field = NEW(arena, Field);
    *field = fields[index];
    APPEND(arena, node->fields, field);
  }
  return node;
}

static const Entry *describe_function(Arena *arena) {
  Types types = {.derived = {.arena = arena}};
  const Type *node = node_type(arena, &types), *vector = type_pointer(&types, &type_double);
  const EntryParameter parameters[] = {
      {.name = "n", .declared = &type_int},
      {.name = "c", .declared = &type_unsigned_char},
      {.name = "x", .declared = vector, .is_input = true},
      {.name = "y", .declared = vector, .is_written = true},
      {.name = "rows", .declared = type_pointer(&types, vector)},
      {.name = "model", .declared = type_pointer(&types, node), .is_input = true},
      {.name = "pair", .declared = node},
      {.name = "z", .declared = type_complex(&types, &type_double)},
      {.name = "name", .declared = type_pointer(&types, &type_char)},
      {.name = "context", .declared = type_pointer(&types, &type_void)}};
  Request *request = NEW(arena, Request);
  request->function = NEW(arena, Function);
  request->function->declared_result = &type_void;
  Entry *entry = NEW(arena, Entry);
  entry->request = request;
  for (size_t index = 0; index < sizeof parameters / sizeof *parameters; index++) {
    APPEND(arena, entry->parameters, parameters[index]);
    APPEND(arena, request->function->parameters, ((Parameter){.name = parameters[index].name}));
  }
  return entry;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  Arena arena = {0};
  Diagnostics *diagnostics = diagnostics_create();
  Extent extents[] = {{"x", 3}, {"rows", 2}, {"rows[]", 2}};
  Recipe recipe = {.entry = describe_function(&arena), .extents = {extents, 3, 3}};
  bool is_read =
      assignments_parse(&arena, as_text(&arena, bytes, size), &recipe.assignments, diagnostics);
  // The other fuzzer has the files, and this one must not open paths that it made up.
  EACH (index, recipe.assignments) {
    Literal *value = &recipe.assignments.items[index].value;
    if (value->kind == LITERAL_FILE) {
      *value = (Literal){.kind = value->counts_rows ? LITERAL_NUMBER : LITERAL_LIST};
    }
  }
  Arguments arguments = {0};
  is_read = is_read && arguments_build(&arguments, &recipe, diagnostics);
  arguments_release(&arguments);
  finish(is_read, &arena, diagnostics);
  return 0;
}
