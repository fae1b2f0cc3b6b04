// The operations whose results are not simply IEEE's.
#pragma once

#include <cstdint>
#include <optional>

#include "ascsim/detail/types.h"

namespace ascsim::detail {

struct Numerics {
  int arch;
  std::optional<std::uint64_t> ulp_seed;
};

// Each takes and returns values of one floating-point type.
class SpecialFunctions {
 public:
  SpecialFunctions(const Numerics& numerics, Type type, Accuracy accuracy);

  [[nodiscard]] double exp(double x) const;
  [[nodiscard]] double ln(double x) const;
  [[nodiscard]] double div(double x, double y) const;
  [[nodiscard]] double sqrt(double x) const;
  [[nodiscard]] double rsqrt(double x) const;
  [[nodiscard]] double reciprocal(double x) const;
  // numerator / (1 + exp(-x)), a step at a time.
  [[nodiscard]] double logistic(double numerator, double x) const;

 private:
  [[nodiscard]] double flush(double x) const;
  // Rounds, errs if there is a seed, and flushes.
  [[nodiscard]] double finish(Op op, double exact) const;

  Type type_;
  bool estimates_;
  bool flushes_;
  bool exact_;
  std::optional<std::uint64_t> seed_;
  double min_normal_;
};

}  // namespace ascsim::detail
