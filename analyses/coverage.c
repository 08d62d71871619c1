#include "analyses/coverage.h"

#include "analyses/alias.h"

enum { MOST_INTERVALS = 32 };

typedef struct {
  const Polynomial *low, *high;
} Interval;

// The bytes that are certainly written by now.
typedef struct {
  size_t count;
  Interval items[MOST_INTERVALS];
} Written;

typedef struct {
  Algebra *algebra;
  const Instruction *allocation;
  const Instruction *exposed;
} Coverage;

bool reads_allocation(const Instruction *instruction, const Instruction *allocation) {
  if (!has_trait(instruction, TRAIT_READS) && instruction->opcode != OP_ACCUMULATE) {
    return false;
  }
  return pointer_root(OPERAND(instruction, instruction->opcode == OP_COPY)) == RESULT(allocation);
}

static void add_interval(Algebra *algebra, Written *written, Interval interval) {
  if (!interval.low || !interval.high) {
    return;
  }
  EACH (index, *written) {
    Interval known = written->items[index];
    bool extends = polynomials_equal(algebra, known.high, interval.low);
    if (extends || polynomials_equal(algebra, interval.high, known.low)) {
      written->items[index] = written->items[--written->count];
      add_interval(algebra, written,
                   extends ? (Interval){known.low, interval.high}
                           : (Interval){interval.low, known.high});
      return;
    }
  }
  if (written->count < MOST_INTERVALS) {
    written->items[written->count++] = interval;
  }
}

static Interval interval_of(Algebra *algebra, const Instruction *access, size_t operand) {
  const Polynomial *low = address_of(algebra, OPERAND(access, operand)).offset;
  return (Interval){low, polynomial_add(algebra, low, 1, access_size(algebra, access))};
}

static void add_writes(Coverage *coverage, const Instruction *instruction, Written *written);

// Adds what the iterations of `loop` in [from, to) write, where their intervals tile.
static void add_iterations(Coverage *coverage, const Instruction *loop, const Polynomial *from,
                           const Polynomial *to, Written *written) {
  Algebra *algebra = coverage->algebra;
  Written each = {0};
  EACH_INSTRUCTION (instruction, loop->regions[0]) {
    add_writes(coverage, instruction, &each);
  }
  EACH (index, each) {
    const Polynomial *stride;
    const Polynomial *base;
    Interval interval = each.items[index];
    if (polynomial_split(algebra, interval.low, loop_index(loop), &stride, &base) &&
        polynomials_equal(algebra, stride,
                          polynomial_add(algebra, interval.high, -1, interval.low)) &&
        !polynomial_factor_inside(base, loop->regions[0]) &&
        !polynomial_factor_inside(stride, loop->regions[0])) {
      add_interval(
          algebra, written,
          (Interval){polynomial_add(algebra, base, 1, polynomial_multiply(algebra, stride, from)),
                     polynomial_add(algebra, base, 1, polynomial_multiply(algebra, stride, to))});
    }
  }
}

static void add_writes(Coverage *coverage, const Instruction *instruction, Written *written) {
  Algebra *algebra = coverage->algebra;
  Opcode opcode = instruction->opcode;
  if ((opcode == OP_STORE || opcode == OP_FILL || opcode == OP_COPY) &&
      pointer_root(OPERAND(instruction, 0)) == RESULT(coverage->allocation)) {
    add_interval(algebra, written, interval_of(algebra, instruction, 0));
  } else if (opcode == OP_FOR) {
    add_iterations(coverage, instruction, polynomial_of(algebra, OPERAND(instruction, 0)),
                   polynomial_of(algebra, OPERAND(instruction, 1)), written);
  } else if (opcode == OP_IF) {
    Written sides[2] = {0};
    for (size_t side = 0; side < 2; side++) {
      EACH_INSTRUCTION (nested, instruction->regions[side]) {
        add_writes(coverage, nested, &sides[side]);
      }
    }
    EACH (left, sides[0]) {
      EACH (right, sides[1]) {
        if (polynomials_equal(algebra, sides[0].items[left].low, sides[1].items[right].low) &&
            polynomials_equal(algebra, sides[0].items[left].high, sides[1].items[right].high)) {
          add_interval(algebra, written, sides[0].items[left]);
        }
      }
    }
  }
}

static bool is_covered(Coverage *coverage, const Instruction *read, const Written *written) {
  Algebra *algebra = coverage->algebra;
  Interval whole = {polynomial_constant(algebra, 0),
                    allocation_size(algebra, coverage->allocation)};
  Interval wanted[] = {whole, interval_of(algebra, read, read->opcode == OP_COPY)};
  EACH (index, *written) {
    const Interval *known = &written->items[index];
    for (size_t choice = 0; choice < 2; choice++) {
      if (range_is_nonnegative(algebra, polynomial_add(algebra, wanted[choice].low, -1, known->low),
                               read->parent) &&
          range_is_nonnegative(algebra,
                               polynomial_add(algebra, known->high, -1, wanted[choice].high),
                               read->parent)) {
        return true;
      }
    }
  }
  return false;
}

static void check_region(Coverage *coverage, const Region *region, Written written) {
  Algebra *algebra = coverage->algebra;
  EACH_INSTRUCTION (instruction, region) {
    if (coverage->exposed) {
      return;
    }
    if (reads_allocation(instruction, coverage->allocation) &&
        !is_covered(coverage, instruction, &written)) {
      coverage->exposed = instruction;
    }
    EACH_REGION (nested, instruction) {
      Written inside = written;
      if (instruction->opcode == OP_FOR) {
        const Polynomial *now = polynomial_of(algebra, loop_index(instruction));
        bool descends = instruction->is_descending;
        add_iterations(coverage, instruction,
                       descends ? polynomial_offset(algebra, now, 1)
                                : polynomial_of(algebra, OPERAND(instruction, 0)),
                       descends ? polynomial_of(algebra, OPERAND(instruction, 1)) : now, &inside);
      }
      check_region(coverage, nested, inside);
    }
    add_writes(coverage, instruction, &written);
  }
}

const Instruction *coverage_find_exposed_read(Algebra *algebra, const Instruction *allocation,
                                              const Instruction *loop) {
  Coverage coverage = {algebra, allocation, NULL};
  check_region(&coverage, loop->regions[0], (Written){0});
  return coverage.exposed;
}
