// Makes each report a reduction of the loops round it, and calls the recorder once after them.
// The loops gain only sums and extremes, which lanes and threads already know how to share.
//
//   for (i...) GAD_DIAGNOSTIC("r", r, GAD_MAX);   =>   for (i...) most = max(most, r), count++;
//                                                      record("r", most, count);
#include <ctype.h>
#include <math.h>

#include "tool/probes/probes.h"

// Counts are doubles, to fit the same lanes. `spoiler` is a sum that turns NaN if any value is,
// since fmin and fmax pass over those.
typedef enum { PART_VALUE, PART_COUNT, PART_SPOILER, PART_LIMIT } Part;

typedef struct {
  Value *parts[PART_LIMIT]; // The spoiler is null for a sum.
  Opcode combine;
} Fold;

// '$' and '?' mean something to the emitter and to the C compiler, so few bytes go as they are.
static const char *string_literal(Arena *arena, const char *text) {
  const char *literal = "";
  for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
    bool is_plain =
        isalnum(*at) || *at == '/' || *at == '-' || *at == '.' || *at == ' ' || *at == '_';
    literal = is_plain ? arena_format(arena, "%s%c", literal, *at)
                       : arena_format(arena, "%s\\%03o", literal, *at);
  }
  return arena_format(arena, "\"%s\"", literal);
}

Value *build_wants(Builder *builder, StringList names, bool is_for_tap) {
  Arena *arena = builder->module->arena;
  Instruction *test = build_instruction(builder, OP_VERBATIM, &type_bool, NULL, NULL, NULL);
  test->text = "";
  EACH (index, names) {
    test->text = arena_format(arena, "%s%s%s%s)", test->text, index ? " || " : "",
                              is_for_tap ? "gad_wants_tap(" : "gad_wants(GAD_PROBE_DIAGNOSTIC, ",
                              string_literal(arena, names.items[index]));
  }
  return RESULT(test);
}

static Fold fold_of_one(Builder *builder, const Instruction *report) {
  Reducer reducer = report->probe->reducer;
  Value *value = OPERAND(report, 0);
  Fold fold = {{value, build_number(builder, &type_double, 1), NULL}, OP_ADD};
  if (reducer == REDUCER_MIN || reducer == REDUCER_MAX) {
    fold.combine = reducer == REDUCER_MIN ? OP_FMIN : OP_FMAX;
    fold.parts[PART_SPOILER] = build_select(builder, build_binary(builder, OP_EQUAL, value, value),
                                            build_number(builder, &type_double, 0), value);
  }
  return fold;
}

// Turns a fold of what happens in `region` into one of all that its owner does.
static void lift(Module *module, Fold *fold, Region *region) {
  static const char *const names[] = {"probe", "probe_count", "probe_nan"};
  Instruction *owner = region->owner;
  Builder builder = builder_before(module, owner);
  builder = builder_in(&builder, region);
  for (Part part = PART_VALUE; part < PART_LIMIT && fold->parts[part]; part++) {
    Opcode combine = part == PART_VALUE ? fold->combine : OP_ADD;
    Value *inner = fold->parts[part];
    Value *none = constant_float(module, &type_double,
                                 combine == OP_ADD    ? 0
                                 : combine == OP_FMAX ? -INFINITY
                                                      : INFINITY);
    if (owner->opcode == OP_IF) {
      bool is_first = region == owner->regions[0];
      fold->parts[part] =
          named(if_add_result(module, owner, is_first ? inner : none, is_first ? none : inner),
                names[part]);
      continue;
    }
    size_t carried = loop_add_carried(module, owner, none, names[part]);
    *loop_next(owner, carried) =
        build_binary(&builder, combine, loop_argument(owner, carried), inner);
    fold->parts[part] = owner->results.items[carried];
  }
}

static bool may_write_text(const Region *region) {
  EACH_NESTED (instruction, region) {
    if (instruction->opcode == OP_CALL || instruction->opcode == OP_CALL_INDIRECT ||
        instruction->opcode == OP_COPY || instruction->opcode == OP_FILL ||
        (instruction->opcode == OP_STORE && OPERAND(instruction, 1)->type->size == 1)) {
      return true;
    }
  }
  return false;
}

static bool keeps_its_series(const Instruction *report, const Region *region) {
  for (size_t index = 1; index < report->operands.count; index++) {
    const Value *item = OPERAND(report, index);
    bool is_literal = item->kind == VALUE_GLOBAL && item->global->is_read_only;
    if (value_is_inside(item, region) ||
        (item->type->kind == TYPE_POINTER && !is_literal && may_write_text(region))) {
      return false;
    }
  }
  return true;
}

// The outermost loop throughout which the report goes to one series; else the report itself.
static Instruction *find_scope(Instruction *report) {
  Instruction *scope = report;
  for (const Region *region = report->parent; region->owner && keeps_its_series(report, region);
       region = region_parent(region)) {
    scope = instruction_is_loop(region->owner) ? region->owner : scope;
  }
  return scope;
}

static void build_record(Builder *builder, const Instruction *report, Value *value, Value *count) {
  Arena *arena = builder->module->arena;
  Instruction *call = build_instruction(builder, OP_VERBATIM, NULL, value, count, NULL);
  const char *pairs = "";
  for (size_t key = 1; key < report->operands.count; key += 2) {
    Value *item = OPERAND(report, key + 1);
    bool is_text = item->type->kind == TYPE_POINTER;
    pairs = arena_format(arena, "%s%s{$%zu, %s$%zu%s}", pairs, key > 1 ? ", " : "", key + 1,
                         is_text ? "" : "NULL, ", key + 2, is_text ? ", 0" : "");
    APPEND(arena, call->operands, OPERAND(report, key));
    APPEND(arena, call->operands, item);
  }
  const Probe *probe = report->probe;
  call->text =
      arena_format(arena, "gad_record_folded(%s, %s, $0, $1, %s, %s, %zu)",
                   probe->kind == PROBE_METRIC ? "GAD_PROBE_METRIC" : "GAD_PROBE_DIAGNOSTIC",
                   string_literal(arena, probe->name), reducer_names[probe->reducer],
                   *pairs ? arena_format(arena, "(const gad_meta[]){%s}", pairs) : "NULL",
                   report->operands.count / 2);
}

static void fold_report(Module *module, Instruction *report) {
  Instruction *scope = find_scope(report);
  Builder builder = builder_before(module, report);
  Fold fold = {{OPERAND(report, 0), build_number(&builder, &type_double, 1), NULL}, OP_ADD};
  if (scope != report) {
    fold = fold_of_one(&builder, report);
  }
  for (Region *region = report->parent; region != scope->parent; region = region_parent(region)) {
    lift(module, &fold, region);
  }
  builder = builder_after(module, scope);
  builder.location = report->location;
  Value *value = fold.parts[PART_VALUE];
  if (fold.parts[PART_SPOILER]) {
    value = build_binary(&builder, OP_ADD, value, fold.parts[PART_SPOILER]);
  }
  builder.is_derivative = true; // The count is whole in any order, so lanes may regroup it.
  build_record(&builder, report, value,
               build_convert(&builder, fold.parts[PART_COUNT], &type_unsigned_long));
}

void fold_probes(Module *module, Function *function) {
  Region *body = function->body;
  InstructionList probes = {0};
  EACH_NESTED (probe, body) {
    if (probe->opcode == OP_PROBE) {
      APPEND(module->arena, probes, probe);
    }
  }
  EACH (index, probes) {
    Instruction *probe = probes.items[index];
    if (is_report(probe)) {
      fold_report(module, probe);
    } else {
      Builder start = builder_before(module, body->first);
      value_replace(RESULT(probe),
                    named(build_wants(&start, probe->probe->names, true), "tap_fires"));
    }
    instruction_remove(probe);
  }
  region_resolve(body);
}
