#include "timing/errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace ascsim::detail {
namespace {
namespace seen {

constexpr double long_task_us = 20;

enum Length : std::uint8_t { short_task, long_task };

struct Kind {
  Length length;
  std::optional<Bound> bound;  // The last kind of each length has all its tasks, and no bound.
  double median;
  double worst;
  int tasks;
};

// Of a measured task.
struct Launch {
  Length length;
  int arch;
  Start start;

  bool operator==(const Launch&) const = default;
};

#include "timing/seen_errors.inc"

}  // namespace seen
}  // namespace

SeenError error_seen_on(const Timing& timing, int arch) {
  const seen::Length length =
      timing.task_us < seen::long_task_us ? seen::short_task : seen::long_task;
  const seen::Kind& kind = *std::ranges::find_if(seen::kinds, [&](const seen::Kind& other) {
    return other.length == length && other.bound.value_or(timing.bound) == timing.bound;
  });
  std::string basis =
      fmt::format("{} {} tasks", kind.tasks, length == seen::short_task ? "short" : "long");
  if (kind.bound) basis += fmt::format(" bound by {}", name_of(timing.bound));
  if (std::ranges::count(seen::launches, seen::Launch{length, arch, timing.start}) == 0) {
    basis += fmt::format(", but none was a {} launch on {}", name_of(timing.start), arch);
  }
  return {kind.median, kind.worst, basis};
}

}  // namespace ascsim::detail
