#include "ir/probe.h"

const char *const reducer_names[] = {[REDUCER_MEAN] = "GAD_MEAN",
                                     [REDUCER_MIN] = "GAD_MIN",
                                     [REDUCER_MAX] = "GAD_MAX",
                                     [REDUCER_SUM] = "GAD_SUM"};

bool is_probe(const Instruction *instruction, ProbeKind kind) {
  return instruction->opcode == OP_PROBE && instruction->probe->kind == kind;
}

bool is_report(const Instruction *instruction) {
  return is_probe(instruction, PROBE_DIAGNOSTIC) || is_probe(instruction, PROBE_METRIC);
}

bool is_tap(const Instruction *instruction) {
  return is_probe(instruction, PROBE_TAP) || is_probe(instruction, PROBE_TAP_ARRAY);
}

void remove_probes(Module *module, Region *region, unsigned kinds) {
  bool has_replaced = false;
  for (Instruction *probe = region->first, *next; probe; probe = next) {
    next = walk_next(probe, region);
    if (probe->opcode != OP_PROBE || !(kinds & 1U << probe->probe->kind)) {
      continue;
    }
    if (probe->results.count) {
      value_replace(RESULT(probe), probe->operands.count ? OPERAND(probe, 0)
                                                         : constant_number(module, &type_bool, 0));
      has_replaced = true;
    }
    instruction_remove(probe);
  }
  if (has_replaced) {
    region_resolve(region);
  }
}
