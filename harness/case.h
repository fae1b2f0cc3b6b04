#pragma once

// A call of an operator, described without its data.

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "core/call.h"

namespace fusedops::harness {

struct Layout {
  Dims shape{};             ///< An output has the shape that the operator gives it.
  Dims strides{};           ///< Dense if left out.
  std::int64_t offset = 0;  ///< In elements, from an address aligned to a cache line.
  bool shared = false;      ///< The shared tensors of a case lie in one buffer, and have its type.
  std::optional<DType> dtype{};         ///< If not the one that follows from the case's.
  std::vector<std::int64_t> indices{};  ///< The elements of a vector of integers or bools.
};

inline Layout of_indices(const std::vector<std::int64_t>& indices) {
  return {.shape = {std::ssize(indices)}, .indices = indices};
}

enum class Values : std::uint8_t {
  normal,   ///< Mean 0 and deviation 2, unless the family chooses otherwise.
  shifted,  ///< The first input has mean 100, which breaks a one-pass variance.
  extreme,  ///< Any bit pattern, and many zeros, infinities, NaNs and subnormals.
  finite,   ///< As extreme, but with no infinity or NaN, which would hide the rest of a group.
  every,    ///< The input that matters most counts through all bit patterns, float32 in steps.
};

struct Case {
  /// With the first tensors, and each option's default.
  explicit Case(const core::Operator& description,
                std::initializer_list<std::optional<Layout>> first = {})
      : op(&description), options(core::Call(description).options) {
    std::ranges::copy(first, tensors.begin());
  }

  /// That of the first input.
  [[nodiscard]] Dims shape() const { return tensors[0].value_or(Layout{}).shape; }

  std::string name;
  const core::Operator* op;
  DType dtype = DType::bfloat16;
  /// By slot. An output that is left out is dense.
  std::array<std::optional<Layout>, core::max_tensors> tensors;
  std::array<core::Value, core::max_options> options;
  Values values = Values::normal;
};

}  // namespace fusedops::harness
