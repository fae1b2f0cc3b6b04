#pragma once

// The element types, and sets of them.

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "fusedops/tensor.h"

namespace fusedops::core {

struct TypeFacts {
  DType dtype;
  std::string_view name;  ///< PyTorch's.
  int acl_code;           ///< As an `aclDataType` or a `ge::DataType`, which agree.
};

/// In the order of `DType`.
inline constexpr std::array<TypeFacts, 8> all_types{{
    {DType::float32, "float32", 0},
    {DType::float16, "float16", 1},
    {DType::bfloat16, "bfloat16", 27},
    {DType::float8_e4m3fn, "float8_e4m3fn", 36},
    {DType::int8, "int8", 2},
    {DType::int32, "int32", 3},
    {DType::int64, "int64", 9},
    {DType::boolean, "bool", 12},
}};

constexpr const TypeFacts& facts_of(DType dtype) {
  return all_types.at(static_cast<std::size_t>(dtype));
}

constexpr std::optional<DType> from_acl_code(int code) {
  for (const TypeFacts& type : all_types) {
    if (type.acl_code == code) return type.dtype;
  }
  return std::nullopt;
}

class TypeSet {
 public:
  constexpr TypeSet() = default;
  constexpr TypeSet(std::initializer_list<DType> types) {
    for (const DType dtype : types) bits_ |= 1U << static_cast<unsigned>(dtype);
  }

  [[nodiscard]] constexpr bool has(DType dtype) const {
    const auto index = static_cast<unsigned>(dtype);
    return index < all_types.size() && (bits_ >> index & 1U) != 0;
  }

 private:
  unsigned bits_ = 0;
};

/// `T` in the contracts: the types that kernels compute with.
inline constexpr TypeSet floats{DType::float32, DType::float16, DType::bfloat16};
inline constexpr TypeSet indices{DType::int32, DType::int64};

/// Throws `std::logic_error`. It ends a choice among types that the checks have already narrowed.
[[noreturn]] void no_code_for(DType dtype);

}  // namespace fusedops::core
