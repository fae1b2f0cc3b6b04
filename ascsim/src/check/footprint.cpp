#include "check/footprint.h"

#include <algorithm>
#include <cstdlib>
#include <set>

namespace ascsim::detail {
namespace {

// Rounds down; `divisor` is positive.
std::int64_t floor_div(std::int64_t value, std::int64_t divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

// The iterations of `loop`, whose first covers `body`, that meet `window`.
Range iterations_meeting(const Footprint::Loop& loop, Range body, Range window) {
  // Equal iterations differ only in time, and the last stands for them all.
  if (loop.stride == 0) return {loop.count - 1, loop.count};
  if (loop.stride < 0) {
    body = {-body.end, -body.begin};
    window = {-window.end, -window.begin};
  }
  const std::int64_t stride = std::abs(loop.stride);
  return {std::max<std::int64_t>(floor_div(window.begin - body.end, stride) + 1, 0),
          std::min(floor_div(window.end - body.begin - 1, stride) + 1, loop.count)};
}

}  // namespace

Footprint& Footprint::repeat(Loop loop) {
  if (loop.count > 1) loops_.at(depth_++) = loop;
  return *this;
}

bool Footprint::absorb(const Footprint& next) {
  const int inner = next.depth_;
  if (bytes_ != next.bytes_ || depth_ < inner ||
      !std::equal(loops_.begin(), loops_.begin() + inner, next.loops_.begin())) {
    return false;
  }
  if (depth_ == inner && depth_ < max_depth) {
    repeat({2, next.address_ - address_, next.time_ - time_});
    return true;
  }
  if (depth_ != inner + 1) return false;
  Loop& outer = loops_[inner];
  if (next.address_ != address_ + outer.count * outer.stride ||
      next.time_ != time_ + outer.count * outer.period) {
    return false;
  }
  ++outer.count;
  return true;
}

std::size_t Footprint::shape_hash() const {
  constexpr std::size_t multiplier = 0x9E3779B97F4A7C15;
  auto hash = static_cast<std::size_t>(bytes_);
  for (int i = 0; i < depth_; ++i) {
    hash = (hash * multiplier + loops_[i].count) * multiplier + loops_[i].stride;
  }
  return hash;
}

Range Footprint::extent(int depth) const {
  Range range{address_, address_ + bytes_};
  for (int i = 0; i < depth; ++i) {
    const std::int64_t reach = (loops_[i].count - 1) * loops_[i].stride;
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range;
}

std::int64_t Footprint::duration(int depth) const {
  std::int64_t total = 0;
  for (int i = 0; i < depth; ++i) total += (loops_[i].count - 1) * loops_[i].period;
  return total;
}

bool Footprint::is_solid(int depth) const {
  std::int64_t length = bytes_;
  for (int i = 0; i < depth; ++i) {
    if (std::abs(loops_[i].stride) > length) return false;
    length += (loops_[i].count - 1) * std::abs(loops_[i].stride);
  }
  return true;
}

bool Footprint::visit(Range window, std::int64_t after, const Visitor& visitor) const {
  return visit(depth_, 0, time_, window, after, visitor);
}

// NOLINTNEXTLINE(misc-no-recursion): max_depth bounds it.
bool Footprint::visit(int depth, std::int64_t shift, std::int64_t time, Range window,
                      std::int64_t after, const Visitor& visitor) const {
  const auto shifted = [&](Range range) { return Range{range.begin + shift, range.end + shift}; };
  const Range whole = shifted(extent(depth));
  if (!whole.meets(window) || time + duration(depth) <= after) return false;
  if (time > after && is_solid(depth)) return visitor(whole);

  const Loop& loop = loops_[depth - 1];
  Range iterations = iterations_meeting(loop, shifted(extent(depth - 1)), window);
  if (loop.period > 0) {
    iterations.begin =
        std::max(iterations.begin, floor_div(after - time - duration(depth - 1), loop.period) + 1);
  }
  for (std::int64_t i = iterations.begin; i < iterations.end; ++i) {
    if (visit(depth - 1, shift + i * loop.stride, time + i * loop.period, window, after, visitor)) {
      return true;
    }
  }
  return false;
}

void Trail::add(const Footprint& footprint) {
  if (footprints_.empty() || !footprints_.back().absorb(footprint)) {
    footprints_.push_back(footprint);
  }
  while (footprints_.size() > 1 && footprints_.end()[-2].absorb(footprints_.back())) {
    footprints_.pop_back();
  }
  if (footprints_.size() >= tidy_at_) {
    drop_superseded();
    tidy_at_ = std::max(tidy_at_, 2 * footprints_.size());
  }
}

// Irregular accesses do not fold. A later one of the same bytes conflicts with whatever an earlier
// one would, so dropping the earlier bounds the trail by the buffer's size.
void Trail::drop_superseded() {
  constexpr int most_runs = 64;  // A footprint with more is kept unexamined.
  std::set<Range> later;
  std::vector<Footprint> kept;
  for (; !footprints_.empty(); footprints_.pop_back()) {
    const Footprint& footprint = footprints_.back();
    int runs = 0;
    bool adds = false;
    footprint.visit([&](Range run) {
      adds |= later.insert(run).second;
      return ++runs > most_runs;
    });
    if (adds || runs > most_runs) kept.push_back(footprint);
  }
  footprints_.assign(kept.rbegin(), kept.rend());
}

}  // namespace ascsim::detail
