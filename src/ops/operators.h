#pragma once

// Every operator. The macros serve registrations that must spell an operator's name.

#include <array>

#include "core/call.h"
#include "ops/conv/conv.h"
#include "ops/delta_rule/delta_rule.h"
#include "ops/gate/gate.h"
#include "ops/norm/norm.h"

/// `X(name, CANN's spelling of it)`
#define FUSEDOPS_OPERATORS(X) FUSEDOPS_GATES(X) FUSEDOPS_NORMS(X) FUSEDOPS_WITH_STATE(X)
#define FUSEDOPS_WITH_STATE(X) \
  X(causal_conv1d, SlottedCausalConv1d) X(gated_delta_rule, SlottedGatedDeltaRule)

namespace fusedops::ops {

#define FUSEDOPS_ADDRESS_OF(name, Name) &ops::name,
inline constexpr std::array all{FUSEDOPS_OPERATORS(FUSEDOPS_ADDRESS_OF)};
#undef FUSEDOPS_ADDRESS_OF

constexpr const core::Operator& named(std::string_view name) {
  for (const core::Operator* op : all) {
    if (op->name == name) return *op;
  }
  throw std::invalid_argument("there is no operator of that name");
}

}  // namespace fusedops::ops
