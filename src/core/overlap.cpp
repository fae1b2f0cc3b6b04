#include "core/overlap.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/shape.h"

namespace fusedops::core {
namespace {

/// About a fifth of a second of search.
constexpr std::int64_t max_search_steps = std::int64_t{1} << 24;

/// Decides whether `sum(stride[i] * k[i]) == target` for some integers `0 <= k[i] <= last[i]`.
class StrideSum {
 public:
  void add(std::int64_t stride, std::int64_t last) {
    if (stride == 0 || last == 0) return;
    std::size_t at = 0;
    while (at < size_ && terms_[at].stride > stride) ++at;
    if (at < size_ && terms_[at].stride == stride) {
      terms_[at].last += last;
      return;
    }
    for (std::size_t i = size_++; i > at; --i) terms_[i] = terms_[i - 1];
    terms_[at] = {stride, last, 0, 0};
  }

  Overlap reaches(std::int64_t target) {
    for (std::size_t i = size_; i-- > 0;) {
      terms_[i].reach = terms_[i + 1].reach + terms_[i].stride * terms_[i].last;
      terms_[i].gcd = std::gcd(terms_[i + 1].gcd, terms_[i].stride);
    }
    return search(0, target);
  }

 private:
  struct Term {
    std::int64_t stride, last;
    std::int64_t reach, gcd;  // Of this term and all later ones.
  };

  // The largest stride comes first, which for nested layouts leaves one or two values of k to try.
  Overlap search(std::size_t index, std::int64_t target) {  // NOLINT(misc-no-recursion)
    if (++steps_ > max_search_steps) return Overlap::undecided;
    const Term& term = terms_[index];
    if (target == 0) return Overlap::yes;
    if (target < 0 || target > term.reach || target % term.gcd != 0) return Overlap::no;
    const Term& next = terms_[index + 1];
    const std::int64_t most = std::min(term.last, target / term.stride);
    // Steps of the next term can be traded for steps of this one, a common multiple at a time. So
    // if there is any solution, there is one with k near its limit.
    const std::int64_t least = most - next.stride / std::gcd(term.stride, next.stride) -
                               terms_[index + 2].reach / term.stride;
    for (std::int64_t k = most; k >= std::max<std::int64_t>(least, 0); --k) {
      if (target - k * term.stride > next.reach) break;
      const Overlap found = search(index + 1, target - k * term.stride);
      if (found != Overlap::no) return found;
    }
    return Overlap::no;
  }

  // The axes of two views, one term for unequal element sizes, and two zero terms to end the list.
  std::array<Term, 2 * max_rank + 3> terms_{};
  std::size_t size_ = 0;
  std::int64_t steps_ = 0;
};

std::uintptr_t address(const ConstTensorView& view) {
  return reinterpret_cast<std::uintptr_t>(view.data);
}

std::uintptr_t end_address(const ConstTensorView& view) {
  return address(view) + static_cast<std::uintptr_t>(byte_span(view).value_or(0));
}

/// Whether each axis steps over all that the axes inside it reach, as in any row-major slice.
bool is_nested(const ConstTensorView& view) {
  std::int64_t reach = 0;
  for (std::size_t axis = view.shape.rank(); axis-- > 0;) {
    if (view.shape[axis] == 1) continue;
    if (view.strides[axis] <= reach) return false;
    reach += view.strides[axis] * (view.shape[axis] - 1);
  }
  return true;
}

}  // namespace

Overlap overlap(const ConstTensorView& a, const ConstTensorView& b) {
  const std::uintptr_t b_end = end_address(b);
  if (b_end <= address(a) || end_address(a) <= address(b)) return Overlap::no;

  // Count a's offsets up from its start and b's down from its end, in units of the narrower
  // element: the views meet where the two add up to the distance between those points.
  const std::int64_t unit = std::min(element_size(a.dtype), element_size(b.dtype));
  StrideSum sum;
  for (const ConstTensorView* view : {&a, &b}) {
    const std::int64_t width = element_size(view->dtype) / unit;
    sum.add(1, width - 1);
    for (std::size_t depth = 0; depth < view->shape.rank(); ++depth) {
      sum.add(broadcast_stride(*view, depth) * width, broadcast_extent(view->shape, depth) - 1);
    }
  }
  const std::uintptr_t distance = (b_end - address(a)) / static_cast<std::uintptr_t>(unit);
  return sum.reaches(static_cast<std::int64_t>(distance) - 1);
}

Overlap self_overlap(const ConstTensorView& view) {
  if (is_nested(view)) return Overlap::no;

  // Two indices meet if their difference d has sum(stride * d) == 0. Let `first` be the first axis
  // on which they differ, with d >= 1 there, and shift every range of d to start at 0.
  for (std::size_t first = 0; first < view.shape.rank(); ++first) {
    if (view.shape[first] == 1) continue;
    StrideSum sum;
    sum.add(view.strides[first], view.shape[first] - 2);
    std::int64_t target = -view.strides[first];
    for (std::size_t axis = first + 1; axis < view.shape.rank(); ++axis) {
      if (view.strides[axis] == 0) continue;
      sum.add(view.strides[axis], 2 * (view.shape[axis] - 1));
      target += view.strides[axis] * (view.shape[axis] - 1);
    }
    const Overlap found = sum.reaches(target);
    if (found != Overlap::no) return found;
  }
  return Overlap::no;
}

bool same_elements(const ConstTensorView& a, const ConstTensorView& b) {
  if (a.data != b.data || a.dtype != b.dtype) return false;
  for (std::size_t depth = 0; depth < std::max(a.shape.rank(), b.shape.rank()); ++depth) {
    if (broadcast_extent(a.shape, depth) != broadcast_extent(b.shape, depth) ||
        broadcast_stride(a, depth) != broadcast_stride(b, depth)) {
      return false;
    }
  }
  return true;
}

}  // namespace fusedops::core
