// The bytes of global memory that a run of accesses touched, and when, as a nest of loops. A
// regular kernel's whole history folds into a few of these, however long it runs.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

namespace ascsim::detail {

struct Range {
  std::int64_t begin;
  std::int64_t end;

  [[nodiscard]] bool meets(Range other) const { return begin < other.end && other.begin < end; }
  auto operator<=>(const Range&) const = default;
};

class Footprint {
 public:
  struct Loop {
    std::int64_t count;
    std::int64_t stride;
    std::int64_t period = 0;  // The time from one iteration to the next.
    auto operator<=>(const Loop&) const = default;
  };
  // Returns true to end the search.
  using Visitor = std::function<bool(Range)>;

  Footprint(std::int64_t address, std::int64_t bytes) : address_(address), bytes_(bytes) {}

  // Puts a loop around what is there.
  Footprint& repeat(Loop loop);
  void set_time(std::int64_t time) { time_ = time; }
  // Takes in `next` as one more iteration of an outer loop, if it can be one.
  bool absorb(const Footprint& next);

  [[nodiscard]] std::int64_t address() const { return address_; }
  [[nodiscard]] Range extent() const { return extent(depth_); }
  [[nodiscard]] std::int64_t last_time() const { return time_ + duration(depth_); }
  // Equal for footprints that differ only in address and time.
  [[nodiscard]] std::size_t shape_hash() const;

  // Visits the contiguous runs that meet `window` and were touched later than `after`.
  // NOLINTNEXTLINE(modernize-use-nodiscard): few visitors end the search.
  bool visit(Range window, std::int64_t after, const Visitor& visitor) const;
  void visit(const Visitor& visitor) const { visit(extent(), -1, visitor); }

 private:
  static constexpr int max_depth = 10;

  // Of the innermost `depth` loops, in their first run.
  [[nodiscard]] Range extent(int depth) const;
  [[nodiscard]] std::int64_t duration(int depth) const;
  [[nodiscard]] bool is_solid(int depth) const;
  [[nodiscard]] bool visit(int depth, std::int64_t shift, std::int64_t time, Range window,
                           std::int64_t after, const Visitor& visitor) const;

  std::int64_t address_;
  std::int64_t bytes_;
  std::int64_t time_ = 0;
  int depth_ = 0;
  std::array<Loop, max_depth> loops_{};  // The innermost first.
};

// The footprints of one call, oldest first.
class Trail {
 public:
  void add(const Footprint& footprint);
  [[nodiscard]] const std::vector<Footprint>& footprints() const { return footprints_; }

 private:
  void drop_superseded();

  std::vector<Footprint> footprints_;
  std::size_t tidy_at_ = 64;
};

}  // namespace ascsim::detail
