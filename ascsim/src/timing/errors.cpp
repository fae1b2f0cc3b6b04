#include "timing/errors.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace ascsim::detail {
namespace seen {

constexpr double long_task_us = 20;

enum class Length : std::uint8_t { short_task, long_task };

struct Kind {
  Length length;
  std::optional<Bound> bound;  // The last kind of each length has all its tasks, and no bound.
  double median;
  double worst;
  int tasks;
};

constexpr std::array kinds{
#include "timing/seen_errors.inc"
};

}  // namespace seen

SeenError error_seen_on(double task_us, Bound bound) {
  using seen::Length;
  const Length length = task_us < seen::long_task_us ? Length::short_task : Length::long_task;
  const seen::Kind& kind = *std::ranges::find_if(seen::kinds, [&](const seen::Kind& other) {
    return other.length == length && other.bound.value_or(bound) == bound;
  });
  return {kind.median, kind.worst, kind.tasks, kind.bound.has_value()};
}

}  // namespace ascsim::detail
