// Recognises a total that a miss corrects, by taking out an entry's old share and adding its new:
//
//   if (x[i] != key[i]) { total += sin(x[i]) - sin(key[i]); key[i] = x[i]; }
//
// It builds on its own past, as a model's state does, but is a cache all the same.
#include "tool/simplify/cache_lookup.h"

enum { DEEPEST_SHARE = 24, MOST_SUMMANDS = 16 };

// What the miss puts in place of the old value that this loads; null if it is no such load.
static const Value *replacement(const Miss *miss, const Value *value) {
  const Instruction *load = defined_by(value, OP_LOAD);
  const Instruction *write = load ? overwriter(miss, load) : NULL;
  return write && write->opcode == OP_STORE ? OPERAND(write, 1) : NULL;
}

// Whether `old` equals `fresh` on a hit, when each entry already holds what the miss would store.
static bool is_same_on_hit(const Miss *miss, const Value *old, const Value *fresh, int depth) {
  if (old == fresh || !depth) {
    return old == fresh;
  }
  const Value *replaced = replacement(miss, old);
  if (replaced) {
    return !is_from_past(miss, replaced) && is_same_on_hit(miss, replaced, fresh, depth - 1);
  }
  const Instruction *a = old->definition;
  const Instruction *b = fresh->definition;
  bool is_same = a && b && a->opcode == b->opcode && a->field == b->field &&
                 old->type == fresh->type &&
                 (has_trait(a, TRAIT_PURE) || (a->opcode == OP_LOAD && !replacement(miss, fresh)));
  for (size_t index = 0; is_same && index < a->operands.count; index++) {
    is_same = is_same_on_hit(miss, OPERAND(a, index), OPERAND(b, index), depth - 1);
  }
  return is_same;
}

typedef struct {
  const Value *values[MOST_SUMMANDS];
  int signs[MOST_SUMMANDS];
  size_t count;
} Summands;

static bool list_summands(const Value *value, int sign, Summands *summands) {
  const Instruction *sum = value->definition;
  if (sum && (sum->opcode == OP_ADD || sum->opcode == OP_SUBTRACT)) {
    return list_summands(OPERAND(sum, 0), sign, summands) &&
           list_summands(OPERAND(sum, 1), sum->opcode == OP_ADD ? sign : -sign, summands);
  }
  if (summands->count == MOST_SUMMANDS) {
    return false;
  }
  summands->values[summands->count] = value;
  summands->signs[summands->count++] = sign;
  return true;
}

// Whether `value` is, on a hit, what is at `address`; or zero, if that is null.
static bool cancels(const Miss *miss, const Value *value, const Value *address) {
  Summands summands = {0};
  if (!list_summands(value, 1, &summands)) {
    return false;
  }
  for (size_t index = 0; index < summands.count; index++) {
    const Instruction *source = summands.values[index]->definition;
    Opcode opcode = source ? source->opcode : OP_ADD;
    if (opcode == OP_LOAD && OPERAND(source, 0) == address && summands.signs[index] > 0) {
      address = NULL;
      summands.signs[index] = 0;
    } else if (((opcode == OP_MULTIPLY || opcode == OP_DIVIDE) &&
                cancels(miss, OPERAND(source, 0), NULL)) ||
               (opcode == OP_MULTIPLY && cancels(miss, OPERAND(source, 1), NULL))) {
      summands.signs[index] = 0;
    }
    for (size_t other = 0; summands.signs[index] && other < summands.count; other++) {
      if (summands.signs[other] == -summands.signs[index] &&
          is_same_on_hit(miss, summands.values[index], summands.values[other], DEEPEST_SHARE)) {
        summands.signs[index] = summands.signs[other] = 0;
      }
    }
  }
  bool is_left = address != NULL;
  for (size_t index = 0; index < summands.count; index++) {
    is_left |= summands.signs[index] != 0;
  }
  return !is_left;
}

static bool is_stored_again(const Instruction *store) {
  for (const Instruction *later = store->next; later; later = later->next) {
    if (later->opcode == OP_STORE && OPERAND(later, 0) == OPERAND(store, 0)) {
      return true;
    }
  }
  return false;
}

bool leaves_totals_alone(const Miss *miss) {
  EACH (index, miss->contents) {
    const Instruction *user = miss->contents.items[index];
    // A loop or branch inside may hand the past on through its results.
    EACH_REGION (region, user) {
      EACH (position, region->yields) {
        const Value *yielded = region->yields.items[position];
        if (yielded->type->kind == TYPE_FLOAT && is_from_past(miss, yielded)) {
          return false;
        }
      }
    }
    if (!has_trait(user, TRAIT_PURE) && uses_past(miss, user) &&
        !(user->opcode == OP_STORE &&
          (is_stored_again(user) || cancels(miss, OPERAND(user, 1), OPERAND(user, 0))))) {
      return false;
    }
  }
  return true;
}

static bool holds_old_share(const Miss *miss, const Value *value, Map *seen) {
  const Value *replaced = replacement(miss, value);
  if (replaced || !value->definition || !map_add(seen, value)) {
    return replaced && !is_from_past(miss, replaced);
  }
  bool holds = false;
  EACH (index, value->definition->operands) {
    holds = holds || holds_old_share(miss, OPERAND(value->definition, index), seen);
  }
  return holds;
}

static bool adds_to_total(const Miss *miss) {
  EACH (index, miss->contents) {
    const Instruction *sum = miss->contents.items[index];
    for (size_t side = 0; has_trait(sum, TRAIT_ADDS) && side < 2; side++) {
      const Value *total = replacement(miss, OPERAND(sum, side));
      if (total && is_from_past(miss, total)) {
        return true;
      }
    }
  }
  return false;
}

bool takes_out_old_share(const Miss *miss) {
  Map seen = {.arena = miss->is_inside.arena};
  bool has_total = adds_to_total(miss);
  for (size_t index = 0; has_total && index < miss->contents.count; index++) {
    const Instruction *difference = miss->contents.items[index];
    if (difference->opcode == OP_SUBTRACT && RESULT(difference)->type->kind == TYPE_FLOAT &&
        holds_old_share(miss, OPERAND(difference, 1), &seen)) {
      return true;
    }
  }
  return false;
}
