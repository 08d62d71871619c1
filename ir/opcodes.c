#include "ir/ir.h"

enum {
  PURE = TRAIT_PURE,
  COMMUTES = TRAIT_COMMUTES,
  COMPARES = TRAIT_COMPARES,
  EXTENSION = TRAIT_EXTENSION,
  MATH = TRAIT_PURE | TRAIT_MATH,
  VECTOR_MATH = MATH | TRAIT_APPROXIMATE,
  HELPER = TRAIT_PURE | TRAIT_HELPER,
  STEEP = TRAIT_STEEP,
  LEVELS_OFF = TRAIT_LEVELS_OFF,
  BOUNDED = TRAIT_BOUNDED,
  READS = TRAIT_READS,
  WRITES = TRAIT_WRITES,
  ALLOCATES = TRAIT_ALLOCATES,
  EFFECT = TRAIT_EFFECT,
  CONTROL = TRAIT_CONTROL,
};

const OpcodeInfo opcode_table[OPCODE_COUNT] = {
#define OPCODE(NAME, spelling, operand_count, traits, cost, ...)                                   \
  {#NAME, spelling, operand_count, traits, cost, {__VA_ARGS__}},
#include "ir/opcodes.def"
#undef OPCODE
};
