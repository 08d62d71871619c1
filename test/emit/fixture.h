// Builds IR for a test, emits it into a temporary folder, and compiles and runs it there.
#ifndef GADC_TEST_EMIT_FIXTURE_H
#define GADC_TEST_EMIT_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "ir/builder.h"
#include "tool/emit/emit.h"

#define SANITIZED GCC " -O1 -fsanitize=address,undefined -fno-sanitize-recover=all"
#define ISO_GCC GCC " -O2 -std=c11 -pedantic"
#define ISO_CLANG CLANG " -O0 -std=c11 -pedantic"
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef struct {
  Arena storage;
  Arena *arena;
  Module *module;
  Request request;
  Product product;
  EmitOptions options;
  Function *function; // The one being built.
  Builder builder;    // At its end.
  const char *folder;
  const char *source, *header; // What was emitted.
} Fixture;

int fixture_start(void **state);
int fixture_end(void **state);
#define TEST(name) cmocka_unit_test_setup_teardown(name, fixture_start, fixture_end)

const Type *pointer_to(Fixture *fixture, const Type *type);
Value *integer(Fixture *fixture, const Type *type, int64_t number);
Value *real(Fixture *fixture, double number);

// Starts a static function, and points the builder at it.
Function *begin_function(Fixture *fixture, const char *name, const Type *result);
Value *add_parameter(Fixture *fixture, const Type *declared, const char *name);
void add_yield(Fixture *fixture, Value *value);
// Makes the current function public, under its own name. The request is named "f".
Entry *add_entry(Fixture *fixture);
// Never folds. Returns the result, if there is one.
Value *add(Builder *builder, Opcode opcode, const Type *type, Value *x, Value *y, Value *z);

void write_file(Fixture *fixture, const char *name, const char *text);
// Verifies the IR, and writes f.c and f.h.
void emit(Fixture *fixture);
// Runs a shell command in the folder, and fails the test unless it succeeds.
void run_command(Fixture *fixture, const char *command);
// Builds f.c and `program`, with warnings as errors, and runs them. `program` may use assert.
void run_program(Fixture *fixture, const char *compiler, const char *program);
void assert_contains(const char *text, const char *part);

#endif
