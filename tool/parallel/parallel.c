// Chooses the loops that get lanes: in each nest, those that the cost model finds cheapest.
#include "tool/parallel/parallel.h"

#include "tool/parallel/cost.h"
#include "tool/parallel/packing.h"
#include "tool/parallel/threads.h"
#include "tool/parallel/widen.h"
#include "tool/simplify/simplify.h"

// Very long bodies gain little, and take compilers long.
enum { LARGEST_BODY = 6000 };

typedef struct {
  const Context *context;
  const Aliases *aliases;
  Algebra *algebra;
  LIST(Shape *) chosen;
} Chooser;

// Returns the cost of the region with the loops that it chose in lanes.
static double choose_in(Chooser *chooser, Region *region) {
  double total = 0;
  EACH_INSTRUCTION (instruction, region) {
    size_t chosen_before = chooser->chosen.count;
    double cost = scalar_cost(instruction);
    EACH_REGION (nested, instruction) {
      cost += (instruction_is_loop(instruction) ? assumed_trips(instruction) : 0.5) *
              choose_in(chooser, nested);
    }
    bool is_candidate = instruction->opcode == OP_FOR && !instruction->is_parallel &&
                        analysis_is_on(chooser->context, ANALYSIS_LOOP, instruction) &&
                        region_size(instruction->regions[0]) <= LARGEST_BODY;
    Shape *shape =
        is_candidate ? shape_analyze(chooser->algebra, chooser->aliases, instruction) : NULL;
    double in_lanes = shape ? lanes_cost(shape) : cost;
    if (in_lanes < cost) {
      chooser->chosen.count = chosen_before;
      APPEND(chooser->algebra->arena, chooser->chosen, shape);
      cost = in_lanes;
    }
    total += cost;
  }
  return total;
}

// Lanes double a loop's text, which setting up for a much deeper nest does not repay.
static void drop_negligible(Chooser *chooser, size_t first, double total) {
  enum { NEGLIGIBLE_SHARE = 40 };
  size_t kept = first;
  for (size_t index = first; index < chooser->chosen.count; index++) {
    const Instruction *nest = chooser->chosen.items[index]->loop;
    while (nest->parent->owner) {
      nest = nest->parent->owner;
    }
    if (plain_cost(nest) * NEGLIGIBLE_SHARE > total) {
      chooser->chosen.items[kept++] = chooser->chosen.items[index];
    }
  }
  chooser->chosen.count = kept;
}

static Chooser choose_loops(Arena *arena, const Context *context, Function *root) {
  Chooser chooser = {context,
                     aliases_analyze(arena, root, context->settings->may_alias),
                     NEW(arena, Algebra),
                     {0}};
  *chooser.algebra = algebra_create(arena);
  EACH (index, chooser.aliases->functions) {
    Region *body = chooser.aliases->functions.items[index]->body;
    size_t first = chooser.chosen.count;
    drop_negligible(&chooser, first, choose_in(&chooser, body));
  }
  return chooser;
}

static void put_in_lanes(const Context *context, Function *root) {
  Arena arena = {0};
  Chooser chooser = choose_loops(&arena, context, root);
  bool has_packed = false;
  EACH (index, chooser.chosen) {
    has_packed |= pack_strided_arrays(context->module, chooser.chosen.items[index]);
  }
  if (has_packed) {
    tidy(context->module, root);
    chooser = choose_loops(&arena, context, root);
  }
  EACH (index, chooser.chosen) {
    decide(context, ANALYSIS_LOOP, chooser.chosen.items[index]->loop);
    vectorize_loop(context->module, chooser.chosen.items[index]);
  }
  arena_release(&arena);
}

void parallelize(const Context *context, Function *root) {
  if (context->settings->uses_threads) {
    divide_among_threads(context, root);
    tidy(context->module, root);
  }
  if (context->settings->vectorizes) {
    put_in_lanes(context, root);
  }
  hoist_locals(context->module, root);
  tidy(context->module, root);
}
