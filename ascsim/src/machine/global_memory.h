// The host memory that a launch may use as global memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>
#include <vector>

#include "ascsim/ascsim.h"
#include "check/footprint.h"
#include "machine/guarded_memory.h"

namespace ascsim::detail {

class GlobalMemory {
 public:
  // Holds `buffers`, and what GmAlloc has handed out so far.
  GlobalMemory(const std::vector<Buffer>& buffers, const std::vector<const void*>& arguments);

  // The region that has `address`, or ends at it; -1 if there is none.
  [[nodiscard]] int find(std::int64_t address) const;
  [[nodiscard]] int regions() const { return static_cast<int>(regions_.size()); }
  [[nodiscard]] Range region(int index) const { return regions_[index]; }
  // Null unless the region is from GmAlloc.
  [[nodiscard]] const std::shared_ptr<const GuardedMemory>& owner(int index) const {
    return owners_[index];
  }
  // Relative to a kernel argument, so that it is the same on every run.
  [[nodiscard]] Address describe(int index, std::int64_t address) const;

  // These see only memory from GmAlloc.
  [[nodiscard]] std::vector<Range> unwritten(int index, Range read) const;
  // The region whose guard has `address`; -1 if there is none.
  [[nodiscard]] int guarded_by(std::int64_t address) const;
  // Writes that missed a buffer, but not by enough to meet its guard. Each is found once.
  std::vector<Finding> take_stray_writes();

  // Where cores keep flags for one another. They may all clear it at once.
  void add_flags(Range range) { flags_.insert(range); }
  [[nodiscard]] bool holds_flags(Range range) const {
    return std::ranges::any_of(flags_, [&](Range flags) { return flags.meets(range); });
  }

 private:
  std::set<Range> flags_;
  std::vector<std::shared_ptr<const GuardedMemory>> allocations_;
  std::vector<Range> regions_;  // Disjoint, and in order.
  std::vector<std::shared_ptr<const GuardedMemory>> owners_;
  std::vector<std::int64_t> arguments_;
};

inline std::int64_t address_of(const void* pointer) {
  return reinterpret_cast<std::intptr_t>(pointer);
}

inline std::uint8_t* host_pointer(std::int64_t address) {
  return reinterpret_cast<std::uint8_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace ascsim::detail
