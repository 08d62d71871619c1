// The tangent of one pure instruction.
#ifndef GADC_TOOL_DERIVE_PURE_TANGENT_H
#define GADC_TOOL_DERIVE_PURE_TANGENT_H

#include "tool/derive/mirror.h"

// In the tangent of an adjoint, a kink counts as the side that the direction leads into.
Value *tangent_of_pure(Mirror *mirror, Builder *builder, const Instruction *original,
                       bool is_second_order);

#endif
