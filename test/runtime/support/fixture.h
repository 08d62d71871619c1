// Runs a task while watching its callbacks. In every test that uses it, an evaluation outside the
// task's constraint, or one that repeats another, fails the test.
#ifndef TEST_RUNTIME_FIXTURE_H
#define TEST_RUNTIME_FIXTURE_H

#include "support/check.h"
#include "support/tasks.h"

enum { MAX_WATCHED_CALLS = 4096, INJECTED_CODE = 42 };

typedef enum Fault { FAULT_NONE, FAULT_CODE, FAULT_NAN_VALUE, FAULT_NAN_DERIVATIVE } Fault;

typedef struct Call {
  char kind; // 'O', 'G' or 'H'
  uint64_t point;
} Call;

typedef struct Fixture {
  Task task;
  gad_precision precision;
  gad_options options;
  bool without_objective;
  bool may_repeat;       // For Static runs, whose cycles revisit points on purpose.
  double objective_bias; // The objective's relative difference from value+gradient.
  Fault fault;
  long first_faulty_call; // From 0.
  long faulty_call_count;

  union {
    double doubles[MAX_LENGTH];
    float floats[MAX_LENGTH];
  } storage;
  double x[MAX_LENGTH]; // A copy of `storage`, as of the last fixture_step or fixture_solve.
  gad_problem *problem;
  gad_optimizer *optimizer;
  const gad_status *status;
  long call_count;
  Call calls[MAX_WATCHED_CALLS];
} Fixture;

// Adjust the result's settings, then start it, or go straight to stepping or solving.
Fixture *fixture_create(Task task, gad_method method, gad_search search);
void fixture_destroy(Fixture *fixture);

void constrain_as(gad_problem *problem, const char *group, const Task *task);
gad_problem *fixture_problem(Fixture *fixture);
void fixture_start(Fixture *fixture);
gad_reason fixture_step(Fixture *fixture);
gad_reason fixture_solve(Fixture *fixture);
void disable_convergence(gad_options *options);

// The status's value, and in a flat space the gradient, are those of the point in the arrays.
void assert_consistent(Fixture *fixture);

// A log as letters: G, O, H, R, A, or a user phase's initial, with parentheses for nesting. The
// text lasts until the next call.
const char *spell_events(const gad_event_log *log);

#endif
