#pragma once

// What the harness must be told of each family: its formulas in float64, with the error that the
// contract allows, and what data suits it.

#include <string>

#include "harness/case.h"
#include "harness/values.h"

namespace fusedops::harness {

struct Verdict {
  /// The worst error as a share of what is allowed: above 1 fails.
  double error_share = 0;
  /// Empty, or what went wrong and where.
  std::string failure{};

  [[nodiscard]] bool ok() const { return failure.empty(); }
};

struct Reference {
  /// Given a call's tensors as they were before it and after it, in host memory.
  Verdict (*judge)(const core::Call& before, const core::Call& after);
  /// The memory that judging takes on each thread.
  double (*judge_bytes)(const core::Call& call);
  /// Adjusts what the case's `values` alone would draw for an input.
  void (*adjust)(const Case& c, std::size_t slot, Distribution& values);
  /// An input's usual shape, given the required ones before it and the indices.
  Dims (*usual_shape)(const Case& c, std::size_t slot);
};

extern const Reference gate_reference;
extern const Reference norm_reference;
extern const Reference conv_reference;
extern const Reference delta_rule_reference;

inline const Reference& reference_of(const core::Operator& op) {
  switch (op.family) {
    case core::Family::gate: return gate_reference;
    case core::Family::norm: return norm_reference;
    case core::Family::conv: return conv_reference;
    case core::Family::delta_rule: return delta_rule_reference;
  }
  throw std::logic_error("the operator has no family");
}

}  // namespace fusedops::harness
