#include "core/checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "core/overlap.h"
#include "core/shape.h"
#include "core/text.h"

namespace fusedops::core {
namespace {

bool any_negative(const Dims& dims) {
  return std::any_of(dims.begin(), dims.end(), [](std::int64_t value) { return value < 0; });
}

/// Whether a view of a valid rank is not empty and passes `check_view`, in one pass over its axes.
bool is_ordinary(const ConstTensorView& view) {
  const std::int64_t size = element_size(view.dtype);
  std::int64_t count = 1;
  std::int64_t span = 1;
  for (std::size_t axis = 0; axis < view.shape.rank(); ++axis) {
    const std::int64_t extent = view.shape[axis];
    std::int64_t reach = view.strides[axis];
    if (extent <= 0 || reach < 0 || __builtin_mul_overflow(count, extent, &count) ||
        __builtin_mul_overflow(reach, extent - 1, &reach) ||
        __builtin_add_overflow(span, reach, &span)) {
      return false;
    }
  }
  const auto address = reinterpret_cast<std::intptr_t>(view.data);
  return address > 0 && (address & (size - 1)) == 0 && span < INT64_MAX / 8;
}

std::string describe(Argument argument) {
  return fmt::format("{} (shape {}, strides {})", argument.name, to_text(argument.view.shape),
                     to_text(argument.view.strides));
}

std::string_view verb(Overlap found) {
  return found == Overlap::yes ? "overlaps" : "has strides too irregular to rule out overlap with";
}

Status check_no_overlap(std::string_view op, Argument output, Argument other,
                        std::string_view remedy) {
  if (is_empty(output.view.shape) || is_empty(other.view.shape)) return {};
  const Overlap found = overlap(output.view, other.view);
  if (found == Overlap::no) return {};
  return refuse(op, "{} {} {}; expected {}", describe(output), verb(found), describe(other),
                remedy);
}

}  // namespace

Status vrefuse(std::string_view op, fmt::string_view format, fmt::format_args args) {
  return {StatusCode::invalid_argument, fmt::format("{}: {}", op, fmt::vformat(format, args))};
}

Status check_view(std::string_view op, Argument argument) {
  const auto& [name, view] = argument;
  if (view.shape.rank() > max_rank) {
    return refuse(op, "{} has rank {}; expected at most {}", name, view.shape.rank(), max_rank);
  }
  if (view.strides.rank() != view.shape.rank()) {
    return refuse(op, "{} has shape {} but strides {}; expected one stride for each axis", name,
                  to_text(view.shape), to_text(view.strides));
  }
  if (is_ordinary(view)) return {};
  if (any_negative(view.shape)) {
    return refuse(op, "{} has shape {}; expected no negative extent", name, to_text(view.shape));
  }
  if (is_empty(view.shape)) return {};

  if (!element_count(view.shape)) {
    return refuse(op, "{} has shape {}, whose size overflows; expected fewer than 2^63 elements",
                  name, to_text(view.shape));
  }
  if (any_negative(view.strides)) {
    return refuse(op, "{} has strides {}; expected no negative stride", name,
                  to_text(view.strides));
  }
  const auto address = reinterpret_cast<std::uintptr_t>(view.data);
  const std::optional<std::int64_t> span = byte_span(view);
  if (!span || static_cast<std::uintptr_t>(*span) > UINTPTR_MAX - address) {
    return refuse(op, "the offsets of {} overflow; expected a view within 2^63 bytes of memory",
                  describe(argument));
  }
  if (view.data == nullptr) {
    return refuse(op, "{} has null data but shape {}; expected the address of its first element",
                  name, to_text(view.shape));
  }
  if (address % static_cast<std::uintptr_t>(element_size(view.dtype)) != 0) {
    return refuse(op, "{} has address {}; expected a multiple of {} for {}", name, view.data,
                  element_size(view.dtype), to_text(view.dtype));
  }
  return {};
}

Status check_shape(std::string_view op, Argument argument, const Dims& shape,
                   std::string_view reason) {
  if (argument.view.shape == shape) return {};
  return refuse(op, "{} has shape {}; expected {}, {}", argument.name, to_text(argument.view.shape),
                to_text(shape), reason);
}

Status check_writable(std::string_view op, Argument output) {
  if (is_empty(output.view.shape)) return {};
  const Overlap found = self_overlap(output.view);
  if (found == Overlap::no) return {};
  return refuse(op, "{} {} itself; expected a separate address for each element", describe(output),
                verb(found));
}

Status check_apart(std::string_view op, Argument output, Argument other) {
  return check_no_overlap(op, output, other, "separate memory");
}

Status check_apart_or_in_place(std::string_view op, Argument output, Argument input) {
  if (same_elements(output.view, input.view)) return {};
  return check_no_overlap(op, output, input, "separate memory, or exactly the same view");
}

}  // namespace fusedops::core
