#include "tool/pipeline/analysis_dumps.h"

#include <string.h>

#include "analyses/independence.h"
#include "analyses/loop.h"
#include "analyses/sign.h"
#include "analyses/tbr.h"
#include "analyses/written_range.h"
#include "ir/print.h"
#include "tool/derive/facts.h"

typedef struct {
  const Facts *facts;
  Recording *recording;
  Algebra algebra;
  Uses uses;
} Findings;

static const Value *float_result(const Instruction *instruction) {
  bool has_one = instruction->results.count == 1 && RESULT(instruction)->type->kind == TYPE_FLOAT;
  return has_one ? RESULT(instruction) : NULL;
}

static const char *note_aliases(void *context, const Instruction *instruction) {
  const Facts *facts = ((Findings *)context)->facts;
  AccessList accesses = aliases_accesses(facts->aliases, instruction);
  const char *note = NULL;
  EACH (index, accesses) {
    ObjectList objects = accesses.items[index].place.objects;
    note = arena_format(facts->arena, "%s%s%s", note ? note : "", note ? "; " : "",
                        accesses.items[index].writes ? "writes" : "reads");
    EACH (position, objects) {
      const Object *object = objects.items[position];
      const char *unnamed = object->kind == OBJECT_UNKNOWN ? "(unknown)" : "(unnamed)";
      note = arena_format(facts->arena, "%s %s", note, object->name ? object->name : unnamed);
    }
  }
  return note;
}

static const char *note_activity(void *context, const Instruction *instruction) {
  const Value *value = float_result(instruction);
  const Activity *activity = ((Findings *)context)->facts->activity;
  return !value ? NULL : activity_is_active(activity, value) ? "active" : "constant";
}

static const char *note_usefulness(void *context, const Instruction *instruction) {
  const Value *value = float_result(instruction);
  const Usefulness *usefulness = ((Findings *)context)->facts->usefulness;
  return !value ? NULL : value_is_useful(usefulness, value) ? "useful" : "not useful";
}

static const char *note_recovery(void *context, const Instruction *instruction) {
  static const char *const words[] = {[RECOVERY_SAVE] = "save",
                                      [RECOVERY_RECOMPUTE] = "compute again",
                                      [RECOVERY_RELOAD] = "load again",
                                      [RECOVERY_RESTORE] = "restore"};
  const Value *value = float_result(instruction);
  return value ? words[recovery_of(((Findings *)context)->recording, value)] : NULL;
}

static const char *note_count(void *context, const Instruction *instruction) {
  static const char *const words[] = {[COUNT_PROVED] = "could be counted",
                                      [COUNT_LEAVES_EARLY] = "leaves early",
                                      [COUNT_TEST_NOT_BOUND] = "tests no bound",
                                      [COUNT_FLOATING_INDEX] = "floating index",
                                      [COUNT_BOUND_CHANGES] = "bound changes",
                                      [COUNT_BOUND_IN_MEMORY] = "bound in memory",
                                      [COUNT_BOUND_FROM_CALL] = "bound from a call",
                                      [COUNT_UNEVEN_STEP] = "uneven step",
                                      [COUNT_MAY_WRAP] = "may wrap"};
  (void)context;
  return instruction->opcode == OP_LOOP ? words[loop_count(instruction).verdict] : NULL;
}

static const char *note_independence(void *context, const Instruction *loop) {
  static const char *const words[] = {[DEPENDENCE_NONE] = "independent",
                                      [DEPENDENCE_CARRIED_VALUE] = "tied by a carried value",
                                      [DEPENDENCE_MEMORY] = "tied by memory",
                                      [DEPENDENCE_EFFECT] = "tied by an effect"};
  Findings *findings = context;
  if (loop->opcode != OP_FOR) {
    return NULL;
  }
  Independence independence =
      independence_analyze(&findings->algebra, findings->facts->aliases, &findings->uses, loop);
  return independence.dependence == DEPENDENCE_NONE && independence.checks.count
             ? "independent, if a test finds ranges apart"
             : words[independence.dependence];
}

static const char *note_written_range(void *context, const Instruction *store) {
  static const char *const words[] = {
      [RANGE_PROVED] = "fills a range",   [RANGE_NOT_IN_LOOP] = NULL,
      [RANGE_UNCOUNTED] = "uncounted",    [RANGE_CONDITIONAL] = "conditional",
      [RANGE_SCATTERED] = "scattered",    [RANGE_MOVING_POINTER] = "moving pointer",
      [RANGE_INTERRUPTED] = "interrupted"};
  return has_trait(store, TRAIT_WRITES)
             ? words[written_range_analyze(&((Findings *)context)->algebra, store).verdict]
             : NULL;
}

static const char *note_sign(void *context, const Instruction *instruction) {
  static const char *const words[] = {[SIGN_UNKNOWN] = NULL,
                                      [SIGN_NONNEGATIVE] = "not negative",
                                      [SIGN_POSITIVE] = "positive",
                                      [SIGN_CLEAR_OF_ZERO] = "clear of zero"};
  (void)context;
  return float_result(instruction) ? words[sign_of(RESULT(instruction))] : NULL;
}

static const char *note_finiteness(void *context, const Instruction *instruction) {
  const Value *value = float_result(instruction);
  const Finiteness *finiteness = ((Findings *)context)->facts->finiteness;
  return !value ? NULL : value_is_finite(finiteness, value) ? "finite" : "may be infinite";
}

static const char *note_steepness(void *context, const Instruction *instruction) {
  static const char *const words[] = {[SILENCE_NOT_NEEDED] = NULL,
                                      [SILENCE_BY_ANY_ZERO] = "any zero silences it",
                                      [SILENCE_BY_LASTING_ZERO] = "a lasting zero silences it"};
  return float_result(instruction) && has_trait(instruction, TRAIT_PURE)
             ? words[silence_of(((Findings *)context)->facts->steepness, instruction)]
             : NULL;
}

static const struct {
  const char *name;
  Annotator *annotate;
} dumps[] = {{"aliases", note_aliases},
             {"activity", note_activity},
             {"useful", note_usefulness},
             {"tbr", note_recovery},
             {"trip-counts", note_count},
             {"independence", note_independence},
             {"written-ranges", note_written_range},
             {"signs", note_sign},
             {"finiteness", note_finiteness},
             {"steepness", note_steepness},
             {NULL, NULL}};

const char *analysis_dump_name(size_t index) {
  return dumps[index].name;
}

void dump_analysis(const Context *context, Function *root, InputList inputs) {
  const char *wanted = context->settings->dump_pass;
  size_t chosen = 0;
  while (wanted && dumps[chosen].name && strcmp(dumps[chosen].name, wanted) != 0) {
    chosen++;
  }
  if (!wanted || !dumps[chosen].name) {
    return;
  }
  Arena arena = {0};
  const Facts *facts = facts_gather(&arena, context, root, inputs);
  // As if no partial needed anything, so that each value shows its own cheapest way back.
  Findings findings = {
      facts,
      recording_analyze(&arena, facts->order, facts->activity, (Map){.arena = &arena}, true),
      algebra_create(&arena),
      {{.arena = &arena}}};
  FILE *stream = context->settings->dump_stream;
  fprintf(stream, "; %s, with %s\n", context->entry->name, wanted);
  EACH (index, facts->aliases->functions) {
    Function *function = facts->aliases->functions.items[index];
    uses_collect(&findings.uses, function->body);
    print_annotated(function, stream, dumps[chosen].annotate, &findings);
  }
  arena_release(&arena);
}
