// The build with every analysis and vectorisation off is the reference. If the default differs from
// it, gadc's optimisations are at fault. If it differs from finite differences, a rule may be.
#include "tool/run/bisect/bisect.h"

#include <math.h>

#include "tool/driver/process.h"
#include "tool/run/bisect/bisect_report.h"
#include "tool/run/bisect/fingerprint.h"
#include "tool/run/bisect/rules.h"
#include "tool/run/check/check_report.h"
#include "tool/run/check/kinks.h"

typedef struct {
  Run *run;
  Baseline baseline;
  Fingerprint reference, nearby;
  Diagnosis diagnosis;
} Bisector;

static Settings without(Settings settings, unsigned analyses) {
  settings.analyses &= ~analyses;
  settings.ignores_pragmas = true;
  return settings;
}

static Settings scalar(Settings settings) {
  settings.vectorizes = settings.uses_threads = false;
  return settings;
}

// A wrong decision may give code that does not even build, which is one more way to be wrong.
static double distance_with(Bisector *bisector, Settings settings, DecisionList *decisions) {
  Program program;
  double distance = INFINITY;
  if (program_try(&program, bisector->run, settings)) {
    Fingerprint fingerprint = fingerprint_take(&program, &bisector->baseline, 0);
    distance = fingerprint_distance(&fingerprint, &bisector->reference, &bisector->nearby);
  }
  if (decisions) {
    *decisions = program.product.decisions;
  }
  program_stop(&program);
  return distance;
}

static bool is_right_with(Bisector *bisector, Settings settings) {
  return distance_with(bisector, settings, NULL) <= bisector->diagnosis.tolerance;
}

static const char *check_text(const Check *check) {
  static const char *const texts[] = {"agrees", "inconclusive", "disagrees"};
  return texts[check->result];
}

static const char *worst_entry(Arena *arena, const Check *check) {
  EACH (index, check->examinations) {
    const Examination *examination = &check->examinations.items[index];
    const Finding *finding = examination->comparison.worst;
    if (examination->claim->failure) {
      return arena_format(arena, "the generated function %s", examination->claim->failure);
    }
    if (finding->slope.verdict == VERDICT_WRONG) {
      return arena_format(arena, "the %s has %.9g for %s, where differences give %.9g",
                          examination->claim->title, finding->slope.derivative,
                          finding_name(examination->claim, finding), finding->slope.difference);
    }
  }
  return NULL;
}

// Adds a row to the table, and says whether that build matches the reference.
static bool add_trial(Bisector *bisector, const char *flags, Settings settings,
                      const Check *plain) {
  Diagnosis *diagnosis = &bisector->diagnosis;
  Arena *arena = bisector->run->arena;
  Trial trial = {flags, INFINITY, "did not build"};
  Program program;
  bool differs_by_kink = false;
  if (program_try(&program, bisector->run, settings)) {
    Fingerprint fingerprint = fingerprint_take(&program, &bisector->baseline, 0);
    trial.distance = fingerprint_distance(&fingerprint, &bisector->reference, &bisector->nearby);
    Check check = trial.distance <= diagnosis->tolerance
                      ? *plain
                      : check_program(&program, &bisector->baseline);
    trial.against_differences = check_text(&check);
    // On a kink, rounding may choose the other side.
    differs_by_kink = check_count(plain, VERDICT_KINK) > 0 && check.result != CHECK_WRONG;
    diagnosis->worst = diagnosis->trials.count == 0 ? worst_entry(arena, &check) : diagnosis->worst;
  }
  program_stop(&program);
  APPEND(arena, diagnosis->trials, trial);
  return trial.distance <= diagnosis->tolerance || differs_by_kink;
}

static Settings vetoing(Settings settings, const Decision *decisions, size_t count) {
  settings.vetoes = (DecisionList){(Decision *)decisions, count, count};
  return settings;
}

// Finds the decision that spoils the result when they are allowed one by one. `settings` give a
// wrong result, and would give a right one without the analysis.
static Location narrow(Bisector *bisector, Settings settings, unsigned analysis) {
  DecisionList all = {0}, decisions = {0};
  distance_with(bisector, settings, &all);
  EACH (index, all) {
    if (all.items[index].analysis == analysis) {
      APPEND(bisector->run->arena, decisions, all.items[index]);
    }
  }
  if (decisions.count == 0 ||
      !is_right_with(bisector, vetoing(settings, decisions.items, decisions.count))) {
    return (Location){0};
  }
  size_t right = 0, wrong = decisions.count; // How many are allowed.
  while (wrong - right > 1) {
    size_t middle = (right + wrong) / 2;
    bool is_right = is_right_with(
        bisector, vetoing(settings, decisions.items + middle, decisions.count - middle));
    *(is_right ? &right : &wrong) = middle;
  }
  return decisions.items[right].location;
}

// Turning one analysis off can hide another's fault. The culprit is one that is wrong by itself.
static void blame_analysis(Bisector *bisector, unsigned cures) {
  Diagnosis *diagnosis = &bisector->diagnosis;
  Settings given = bisector->run->options->settings;
  diagnosis->cause = CAUSE_ANALYSIS;
  for (unsigned analysis = 1; analysis & ANALYSIS_ALL; analysis <<= 1) {
    Settings alone = scalar(without(given, ANALYSIS_ALL));
    alone.analyses = analysis;
    if ((!cures || (cures & analysis)) && !is_right_with(bisector, alone)) {
      diagnosis->analyses = analysis;
      diagnosis->decision = narrow(bisector, alone, analysis);
      return;
    }
  }
  diagnosis->analyses = cures ? cures & (~cures + 1) : ANALYSIS_ALL;
  if (cures) {
    diagnosis->decision = narrow(bisector, given, diagnosis->analyses);
  }
}

// False if the default build matches the reference.
static bool blame_optimisations(Bisector *bisector, const Check *plain) {
  Run *run = bisector->run;
  Settings given = run->options->settings;
  bool is_right = add_trial(bisector, "(as given)", given, plain);
  unsigned cures = 0;
  for (unsigned analysis = 1; analysis & ANALYSIS_ALL; analysis <<= 1) {
    const char *flag = arena_format(run->arena, "-fdisable-analysis=%s", analysis_name(analysis));
    cures |= add_trial(bisector, flag, without(given, analysis), plain) ? analysis : 0;
  }
  bool is_right_as_scalar = add_trial(bisector, "-fno-vectorize", scalar(given), plain);
  APPEND(run->arena, bisector->diagnosis.trials,
         ((Trial){"-fdisable-analysis=all -fno-vectorize", 0, check_text(plain)}));
  if (is_right) {
    return false;
  }
  // Lanes depend on the loop analysis, so turning that off is a cure for either's fault.
  if (is_right_as_scalar) {
    bisector->diagnosis.cause = CAUSE_VECTORIZATION;
    bisector->diagnosis.decision = narrow(bisector, given, ANALYSIS_LOOP);
  } else {
    blame_analysis(bisector, cures);
  }
  return true;
}

static void diagnose(Bisector *bisector, const Program *reference, Settings plain_settings) {
  Diagnosis *diagnosis = &bisector->diagnosis;
  diagnosis->obstacle = check_obstacle(bisector->run, &bisector->baseline);
  if (diagnosis->obstacle) {
    diagnosis->cause = CAUSE_POINT;
    return;
  }
  Check plain = check_program(reference, &bisector->baseline);
  diagnosis->obstacle = check_gpu_failure(bisector->run, &plain);
  if (diagnosis->obstacle) {
    diagnosis->cause = CAUSE_GPU;
    return;
  }
  diagnosis->kinks = kinks_locate(&plain);
  diagnosis->caveat = kink_caveat(bisector->run->arena, &plain, diagnosis->kinks);
  diagnosis->is_inconclusive = plain.result == CHECK_INCONCLUSIVE;
  bisector->reference = fingerprint_take(reference, &bisector->baseline, 0);
  bisector->nearby = fingerprint_take(reference, &bisector->baseline, 1e-3);
  bool differs = blame_optimisations(bisector, &plain);
  if (plain.result == CHECK_WRONG) {
    Diagnosis before = *diagnosis;
    blame_rules(bisector->run, &bisector->baseline, plain_settings, diagnosis);
    if (diagnosis->cause == CAUSE_UNKNOWN && is_wrong_by_convention(&plain, diagnosis->kinks)) {
      diagnosis->cause = CAUSE_KINK;
      diagnosis->rules.count = 0;
    }
    // With a wrong reference and no wrong rule, the optimisations may be what is right.
    if (differs && diagnosis->cause == CAUSE_UNKNOWN && before.worst) {
      *diagnosis = before;
    }
  }
}

Status run_bisect(Run *run) {
  check_choose_modes(run);
  Bisector bisector = {.run = run, .diagnosis = {.tolerance = run->is_single ? 1e-4 : 1e-9}};
  Settings plain = scalar(without(run->options->settings, ANALYSIS_ALL));
  Program reference;
  Status status = STATUS_FAILED;
  if (program_derive(&reference, run, plain) && program_start(&reference) &&
      baseline_measure(&reference, &bisector.baseline)) {
    diagnose(&bisector, &reference, plain);
    if (interrupt_count() == 0) {
      report_diagnosis(run, &bisector.diagnosis);
    }
    status = bisector.diagnosis.cause == CAUSE_NONE ? STATUS_DONE : STATUS_FAILED;
  }
  program_stop(&reference);
  return status;
}
