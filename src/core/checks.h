#pragma once

// The rules that all operators share. Each returns a refusal that starts with the operator's name.

#include <fmt/core.h>

#include <string_view>

#include "fusedops/status.h"
#include "fusedops/tensor.h"

/// Returns from the enclosing function unless `call` succeeds.
#define FUSEDOPS_TRY(call)                                            \
  do {                                                                \
    if (::fusedops::Status tried = (call); !tried.ok()) return tried; \
  } while (false)

namespace fusedops::core {

/// A tensor with the name by which the caller knows it.
struct Argument {
  std::string_view name;
  const ConstTensorView& view;
};

Status vrefuse(std::string_view op, fmt::string_view format, fmt::format_args args);

/// An `invalid_argument` status that reads "op: message".
template <class... Args>
[[gnu::cold]] Status refuse(std::string_view op, fmt::format_string<const Args&...> format,
                            const Args&... args) {
  return vrefuse(op, format, fmt::make_format_args(args...));
}

/// Rank, extents, strides and address are usable, and no size overflows. The type must be one of
/// `DType`'s. The other checks take views that have passed this one.
Status check_view(std::string_view op, Argument argument);

/// `reason` completes "expected [2, 3], ...".
Status check_shape(std::string_view op, Argument argument, const Dims& shape,
                   std::string_view reason);

/// No two indices of the output reach the same element.
Status check_writable(std::string_view op, Argument output);

/// The two share no memory.
Status check_apart(std::string_view op, Argument output, Argument other);

/// The two share no memory, or the output is exactly the input.
Status check_apart_or_in_place(std::string_view op, Argument output, Argument input);

}  // namespace fusedops::core
