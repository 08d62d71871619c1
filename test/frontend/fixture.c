#include "test/frontend/fixture.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ir/verify.h"

int fixture_start(void **state) {
  Fixture *fixture = *state = calloc(1, sizeof *fixture);
  if (!fixture) {
    return -1;
  }
  fixture->folder = mkdtemp(arena_format(&fixture->arena, P_tmpdir "/gadc-frontend-XXXXXX"));
  APPEND(&fixture->arena, fixture->options.files, "f.c");
  return fixture->folder ? chdir(fixture->folder) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

int fixture_end(void **state) {
  Fixture *fixture = *state;
  frontend_close(fixture->frontend);
  int status = chdir("/") | nftw(fixture->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
  arena_release(&fixture->arena);
  free(fixture);
  return status;
}

void write_file(const char *name, const char *text) {
  FILE *file = fopen(name, "w");
  if (!file) {
    abort();
  }
  fputs(text, file);
  assert_int_equal(fclose(file), 0);
}

static void keep_messages(Fixture *fixture, Diagnostics *diagnostics) {
  char *text = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&text, &size);
  diagnostics_render(diagnostics, DIAGNOSTICS_TEXT, stream);
  fclose(stream);
  fixture->messages = arena_format(&fixture->arena, "%s", text);
  free(text);
  diagnostics_destroy(diagnostics);
}

Function *try_lowering(Fixture *fixture, const char *text) {
  write_file("f.c", text);
  frontend_close(fixture->frontend);
  Diagnostics *diagnostics = diagnostics_create();
  fixture->module = module_create(&fixture->arena);
  fixture->frontend = frontend_open(fixture->module, &fixture->options, diagnostics);
  DefinitionList definitions =
      fixture->frontend ? frontend_definitions(fixture->frontend) : (DefinitionList){0};
  Function *result = NULL;
  EACH (index, definitions) {
    Function *function = definitions.items[index].function;
    if (!strcmp(function->name, "f") && frontend_lower(fixture->frontend, function)) {
      result = function;
    }
  }
  keep_messages(fixture, diagnostics);
  return result;
}

Function *lowered(Fixture *fixture, const char *text) {
  Function *function = try_lowering(fixture, text);
  assert_string_equal(fixture->messages, "");
  if (!function) {
    abort();
  }
  EACH (index, fixture->module->functions) {
    assert_true(verify_function(fixture->module->functions.items[index], stderr));
  }
  return function;
}

void assert_reported(const Fixture *fixture, const char *message) {
  if (!strstr(fixture->messages, message)) {
    fail_msg("no \"%s\" in:\n%.2000s", message, fixture->messages);
  }
}

void assert_refused(Fixture *fixture, const char *text, const char *message) {
  assert_null(try_lowering(fixture, text));
  assert_reported(fixture, message);
}

Function *reached(Fixture *fixture, Function *root, const char *name) {
  FunctionList functions = functions_reached(&fixture->arena, root);
  EACH (index, functions) {
    if (!strcmp(functions.items[index]->name, name)) {
      return functions.items[index];
    }
  }
  fail_msg("'%s' is not reached", name);
  abort();
}

size_t count_opcode(const Function *function, Opcode opcode) {
  size_t count = 0;
  EACH_NESTED (instruction, function->body) {
    count += instruction->opcode == opcode;
  }
  return count;
}

Instruction *first_with(const Function *function, Opcode opcode) {
  EACH_NESTED (instruction, function->body) {
    if (instruction->opcode == opcode) {
      return instruction;
    }
  }
  fail_msg("there is no %s", opcode_table[opcode].name);
  abort();
}

const char *repeated(Fixture *fixture, const char *pattern, int count) {
  enum { WIDEST_NUMBER = 11 };
  char *text = arena_allocate(&fixture->arena, strlen(pattern) * WIDEST_NUMBER * (size_t)count + 1);
  char *end = text;
  for (int repeat = 0; repeat < count; repeat++) {
    for (const char *next = pattern; *next; next++) {
      end += *next == '@' ? sprintf(end, "%d", repeat) : sprintf(end, "%c", *next);
    }
  }
  return text;
}
