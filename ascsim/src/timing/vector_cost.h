// The time of the vector pipe's instructions.
#pragma once

#include "machine/instruction.h"
#include "timing/constants.h"

namespace ascsim::detail {

struct VectorCost {
  double cycles = 0;
  double conflict_cycles = 0;  // Among them, those lost to UB's banks.
};

// What one repeat or register of an operation takes.
struct Rate {
  double cycles;  // Of the unit that does it, if that is slower than issue.
  int latency;    // On 3510.
};

Rate rate_of(const Constants& chip, Op op, Type type, Variant variant);

// A call of the Memory API.
VectorCost cost_of_call(const Constants& chip, const Instruction& instruction);

// The same call as steps in the loop of another.
double cycles_within_loop(const Constants& chip, const Instruction& instruction);

}  // namespace ascsim::detail
