#include "check/poison.h"

#include <algorithm>
#include <array>

#include "machine/global_memory.h"

namespace ascsim::detail {
namespace {

// The pairs differ, so that a tensor that is filled with one value of 16 or 32 bits never matches.
constexpr std::array<std::uint8_t, 8> poison_bytes{0xD3, 0x7F, 0xE5, 0xFF, 0xC7, 0xFF, 0xE9, 0x7F};
constexpr std::int64_t least_run = 4;

std::uint8_t poison_at(std::int64_t address) { return poison_bytes[address % poison_bytes.size()]; }
bool is_poison(std::int64_t address) { return *host_pointer(address) == poison_at(address); }

}  // namespace

void poison(Range range) {
  for (std::int64_t at = range.begin; at < range.end; ++at) *host_pointer(at) = poison_at(at);
}

std::optional<std::int64_t> find_written(Range range) {
  for (std::int64_t at = range.begin; at < range.end; ++at) {
    if (!is_poison(at)) return at;
  }
  return std::nullopt;
}

std::vector<Range> find_unwritten(Range read, Range buffer) {
  constexpr std::int64_t margin = least_run - 1;
  // Another core may be writing the neighbours, so only a read that is too short looks at them.
  const Range seen = read.end - read.begin >= least_run
                         ? read
                         : Range{std::max(read.begin - margin, buffer.begin),
                                 std::min(read.end + margin, buffer.end)};
  std::vector<Range> runs;
  for (std::int64_t at = seen.begin + margin; at < seen.end; at += least_run) {
    if (!is_poison(at)) continue;
    std::int64_t begin = at;
    while (begin > seen.begin && is_poison(begin - 1)) --begin;
    at = find_written({at, seen.end}).value_or(seen.end);
    const Range sure{std::max(begin == seen.begin ? begin : begin + margin, read.begin),
                     std::min(at == seen.end ? at : at - margin, read.end)};
    if (at - begin >= least_run && sure.begin < sure.end) runs.push_back(sure);
  }
  return runs;
}

}  // namespace ascsim::detail
