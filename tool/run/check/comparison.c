#include "tool/run/check/comparison.h"

#include <math.h>
#include <string.h>

#include "tool/run/program/arguments.h"

enum {
  MOST_ENTRIES = 256,    // Up to this many inputs, each is compared.
  LONGEST_SHORT = 32,    // Beyond that, so is each of an argument no longer than this.
  SAMPLES_PER_GROUP = 8, // The others get this many entries,
  DIRECTIONS_PER_GROUP = 3,
};

typedef struct {
  const Comparand *comparand;
  Comparison *comparison;
  double *values, *direction, *point, *derivatives;
  double *sides[MOST_RUNGS][2];
  Slope *slopes;
} Comparer;

// A power of two, so that a step of any power of two times this is exact.
static double scale_of(double number) {
  return number == 0 || !isfinite(number) ? 1 : ldexp(1, ilogb(number));
}

void random_direction(const Comparand *comparand, size_t first, size_t end, unsigned long seed,
                      double *direction) {
  memset(direction, 0, comparand->input_count * sizeof *direction);
  for (size_t index = first; index < end; index++) {
    int draw = (int)(8 * random_number(seed, "direction", index));
    direction[index] = scale_of(comparand->point[index]) * (draw < 4 ? draw - 4 : draw - 3) / 4;
  }
}

void finding_direction(const Comparand *comparand, const Finding *finding, double *direction) {
  random_direction(comparand, finding->input, finding->is_direction ? finding->end : 0,
                   finding->seed, direction);
  if (!finding->is_direction) {
    direction[finding->input] = scale_of(comparand->point[finding->input]);
  }
}

// Steps are relative to the inputs. They go further up for tiny inputs, whose function may be of
// ordinary scale, and further down for zeros, which say nothing of theirs.
static Ladder plan_ladder(const Comparer *comparer) {
  const Comparand *comparand = comparer->comparand;
  double largest = 0;
  bool has_zero = false;
  for (size_t index = 0; index < comparand->input_count; index++) {
    largest = fmax(largest, fabs(comparer->direction[index]));
    has_zero |= comparer->direction[index] != 0 && comparand->point[index] == 0;
  }
  size_t extra = largest > 0 && largest < 1 ? (size_t)fmin(-ilogb(largest) / 2.0, 20) : 0;
  size_t longer = (comparand->is_single ? 3 : 6) + extra;
  size_t shorter = (comparand->is_single ? 4 : 9) + (has_zero ? 8 : 0);
  Ladder ladder = {
      .count = longer + 1 + shorter, .usual = longer, .is_single = comparand->is_single};
  double usual = comparand->is_single ? 0x1p-8 : 0x1p-17; // About the cube root of epsilon.
  for (size_t index = 0; index < ladder.count; index++) {
    ladder.rungs[index].step = usual * pow(RUNG_RATIO, (double)longer - (double)index);
  }
  return ladder;
}

static void sample(const Comparer *comparer, const Ladder *ladder, size_t rung) {
  const Comparand *comparand = comparer->comparand;
  for (int side = 0; side < 2; side++) {
    double step = side ? ladder->rungs[rung].step : -ladder->rungs[rung].step;
    for (size_t index = 0; index < comparand->input_count; index++) {
      comparer->point[index] = comparand->point[index] + step * comparer->direction[index];
    }
    double *outputs = comparer->sides[rung][side];
    if (!comparand->evaluate(comparand->context, comparer->point, outputs)) {
      for (size_t index = 0; index < comparand->output_count; index++) {
        outputs[index] = NAN;
      }
    }
  }
}

static void load_rung(const Comparer *comparer, Ladder *ladder, bool *is_sampled, size_t rung,
                      size_t output) {
  if (!is_sampled[rung]) {
    sample(comparer, ladder, rung);
    is_sampled[rung] = true;
  }
  ladder->value = comparer->values[output];
  ladder->rungs[rung].below = comparer->sides[rung][0][output];
  ladder->rungs[rung].above = comparer->sides[rung][1][output];
}

// Fills `slopes` for the current direction. Most need only the usual step.
static bool judge_direction(const Comparer *comparer) {
  const Comparand *comparand = comparer->comparand;
  if (!comparand->differentiate(comparand->context, comparer->direction, comparer->derivatives)) {
    return false;
  }
  Ladder ladder = plan_ladder(comparer);
  bool is_sampled[MOST_RUNGS] = {0};
  for (size_t output = 0; output < comparand->output_count; output++) {
    double derivative = comparer->derivatives[output];
    load_rung(comparer, &ladder, is_sampled, ladder.usual, output);
    if (derivative == 0) {
      load_rung(comparer, &ladder, is_sampled, 0, output);
    }
    if (slope_confirm(&ladder, ladder.usual, derivative, &comparer->slopes[output])) {
      continue;
    }
    for (size_t rung = 0; rung < ladder.count; rung++) {
      load_rung(comparer, &ladder, is_sampled, rung, output);
    }
    comparer->slopes[output] = slope_judge(&ladder, derivative);
  }
  return true;
}

static bool is_worse(const Finding *left, const Finding *right) {
  if (left->slope.verdict != right->slope.verdict) {
    return left->slope.verdict > right->slope.verdict;
  }
  return left->slope.error > right->slope.error;
}

static void keep_if_among_worst(Comparison *comparison, Finding finding) {
  size_t place = comparison->finding_count;
  comparison->finding_count += place < MOST_FINDINGS;
  for (; place > 0 && is_worse(&finding, &comparison->worst[place - 1]); place--) {
    if (place < MOST_FINDINGS) {
      comparison->worst[place] = comparison->worst[place - 1];
    }
  }
  if (place < MOST_FINDINGS) {
    comparison->worst[place] = finding;
  }
}

// `length` is that of the direction, to turn its slopes into partial derivatives.
static void record(const Comparer *comparer, Finding finding, double length) {
  Comparison *comparison = comparer->comparison;
  for (size_t output = 0; output < comparer->comparand->output_count; output++) {
    Slope slope = comparer->slopes[output];
    slope.derivative /= length;
    slope.difference /= length;
    slope.left /= length;
    slope.right /= length;
    comparison->counts[slope.verdict]++;
    comparison->has_confirmed_slope |= slope.verdict == VERDICT_AGREES && slope.derivative != 0;
    comparison->is_all_zero &= slope.derivative == 0;
    comparison->worst_error = fmax(comparison->worst_error, slope.error);
    if (slope.verdict != VERDICT_WRONG) {
      comparison->worst_right_error = fmax(comparison->worst_right_error, slope.error);
    }
    finding.slope = slope;
    finding.output = output;
    keep_if_among_worst(comparison, finding);
  }
}

static bool compare_entry(const Comparer *comparer, size_t input) {
  const Comparand *comparand = comparer->comparand;
  Finding finding = {.input = input};
  finding_direction(comparand, &finding, comparer->direction);
  if (!judge_direction(comparer)) {
    return false;
  }
  record(comparer, finding, comparer->direction[input]);
  comparer->comparison->entry_count += comparand->output_count;
  return true;
}

static bool has_wrong_slope(const Comparer *comparer) {
  for (size_t output = 0; output < comparer->comparand->output_count; output++) {
    if (comparer->slopes[output].verdict == VERDICT_WRONG) {
      return true;
    }
  }
  return false;
}

// Halves a direction that is wrong until one entry is left to show.
static bool find_wrong_entry(const Comparer *comparer, size_t first, size_t end,
                             unsigned long seed) {
  while (end - first > 1) {
    size_t middle = (first + end) / 2;
    random_direction(comparer->comparand, first, middle, seed, comparer->direction);
    if (!judge_direction(comparer)) {
      return false;
    }
    *(has_wrong_slope(comparer) ? &end : &first) = middle;
  }
  return compare_entry(comparer, first);
}

static bool compare_long_group(const Comparer *comparer, size_t first, size_t end,
                               unsigned long seed) {
  for (size_t draw = 0; draw < SAMPLES_PER_GROUP; draw++) {
    // One from each stretch, and both ends, where loops go wrong.
    double place =
        draw == 0 ? 0 : ((double)draw + random_number(seed, "entry", draw)) / SAMPLES_PER_GROUP;
    size_t input =
        draw + 1 == SAMPLES_PER_GROUP ? end - 1 : first + (size_t)(place * (double)(end - first));
    if (!compare_entry(comparer, input)) {
      return false;
    }
  }
  for (unsigned long draw = seed; draw != seed + DIRECTIONS_PER_GROUP; draw++) {
    random_direction(comparer->comparand, first, end, draw, comparer->direction);
    if (!judge_direction(comparer)) {
      return false;
    }
    bool is_first_wrong = has_wrong_slope(comparer) && !comparer->comparison->counts[VERDICT_WRONG];
    record(comparer, (Finding){.input = first, .is_direction = true, .end = end, .seed = draw}, 1);
    comparer->comparison->direction_count++;
    if (is_first_wrong) {
      return find_wrong_entry(comparer, first, end, draw);
    }
  }
  return true;
}

static bool compare_group(const Comparer *comparer, size_t first, size_t end, unsigned long seed) {
  if (comparer->comparand->input_count > MOST_ENTRIES && end - first > LONGEST_SHORT) {
    return compare_long_group(comparer, first, end, seed);
  }
  for (size_t input = first; input < end; input++) {
    if (!compare_entry(comparer, input)) {
      return false;
    }
  }
  return true;
}

bool compare_with_differences(Arena *arena, const Comparand *comparand, unsigned long seed,
                              Comparison *comparison) {
  size_t inputs = comparand->input_count + 1, outputs = comparand->output_count + 1;
  Comparer comparer = {.comparand = comparand,
                       .comparison = comparison,
                       .values = NEW_ARRAY(arena, double, outputs),
                       .direction = NEW_ARRAY(arena, double, inputs),
                       .point = NEW_ARRAY(arena, double, inputs),
                       .derivatives = NEW_ARRAY(arena, double, outputs),
                       .slopes = NEW_ARRAY(arena, Slope, outputs)};
  for (size_t rung = 0; rung < MOST_RUNGS; rung++) {
    comparer.sides[rung][0] = NEW_ARRAY(arena, double, outputs);
    comparer.sides[rung][1] = NEW_ARRAY(arena, double, outputs);
  }
  *comparison = (Comparison){.is_all_zero = true};
  bool is_computed = comparand->evaluate(comparand->context, comparand->point, comparer.values);
  size_t first = 0;
  for (size_t index = 0; is_computed && index < comparand->group_ends.count; index++) {
    is_computed = compare_group(&comparer, first, comparand->group_ends.items[index], seed);
    first = comparand->group_ends.items[index];
  }
  return is_computed;
}

void comparison_blame_kink(Comparison *comparison) {
  if (comparison->counts[VERDICT_WRONG] == 0) {
    return;
  }
  comparison->counts[VERDICT_KINK] += comparison->counts[VERDICT_WRONG];
  comparison->counts[VERDICT_WRONG] = 0;
  comparison->worst_error = comparison->worst_right_error;
  for (size_t index = 0; index < comparison->finding_count; index++) {
    Slope *slope = &comparison->worst[index].slope;
    slope->verdict = slope->verdict == VERDICT_WRONG ? VERDICT_KINK : slope->verdict;
  }
}
