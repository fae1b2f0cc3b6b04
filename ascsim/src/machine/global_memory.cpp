#include "machine/global_memory.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "check/poison.h"

namespace ascsim::detail {
namespace {

struct Allocations {
  std::mutex mutex;
  // A launch shares them, since another thread may free one of its own meanwhile.
  std::map<std::int64_t, std::shared_ptr<const GuardedMemory>> by_address;
};

Allocations& allocations() {
  // Never destroyed, so that a static object's destructor may still call GmFree.
  static auto* const all = new Allocations;
  return *all;
}

}  // namespace

void* gm_alloc(std::size_t bytes) {
  const auto memory = std::make_shared<const GuardedMemory>(bytes);
  poison({memory->margins().front().begin, memory->margins().back().end});
  const std::scoped_lock lock(allocations().mutex);
  allocations().by_address.emplace(memory->range().begin, memory);
  return memory->bytes().data();
}

std::vector<std::pair<std::int64_t, std::int64_t>> gm_unwritten(const void* data,
                                                                std::size_t bytes) {
  const Range all{address_of(data), address_of(data) + static_cast<std::int64_t>(bytes)};
  std::vector<std::pair<std::int64_t, std::int64_t>> runs;
  for (const Range run : find_unwritten(all, all)) {
    runs.emplace_back(run.begin - all.begin, run.end - all.begin);
  }
  return runs;
}

void gm_free(void* data) {
  const std::scoped_lock lock(allocations().mutex);
  if (data != nullptr && allocations().by_address.erase(address_of(data)) == 0) {
    throw std::invalid_argument("GmFree: the pointer is not from GmAlloc, or was already freed");
  }
}

GlobalMemory::GlobalMemory(const std::vector<Buffer>& buffers,
                           const std::vector<const void*>& arguments) {
  std::vector<Range> ranges;
  for (const Buffer& buffer : buffers) {
    const std::int64_t begin = address_of(buffer.data);
    if (begin != 0) ranges.push_back({begin, begin + static_cast<std::int64_t>(buffer.bytes)});
  }
  {
    const std::scoped_lock lock(allocations().mutex);
    for (const auto& [begin, allocation] : allocations().by_address) {
      allocations_.push_back(allocation);
      ranges.push_back(allocation->range());
    }
  }
  std::sort(ranges.begin(), ranges.end());
  for (const Range range : ranges) {
    if (regions_.empty() || range.begin >= regions_.back().end) {
      regions_.push_back(range);
    } else {
      regions_.back().end = std::max(regions_.back().end, range.end);
    }
  }
  owners_.resize(regions_.size());
  for (const auto& allocation : allocations_) owners_[find(allocation->range().begin)] = allocation;
  for (const void* argument : arguments) arguments_.push_back(address_of(argument));
}

int GlobalMemory::find(std::int64_t address) const {
  const auto after = std::partition_point(regions_.begin(), regions_.end(),
                                          [&](Range range) { return range.begin <= address; });
  if (after == regions_.begin() || address > after[-1].end) return -1;
  return static_cast<int>(after - regions_.begin()) - 1;
}

Address GlobalMemory::describe(int index, std::int64_t address) const {
  Address best{Address::Space::gm};
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    if (index < 0 || find(arguments_[i]) != index) continue;
    // The nearest argument at or below the address, if there is one.
    const std::int64_t offset = address - arguments_[i];
    if (best.argument < 0 || (offset >= 0 && (best.offset < 0 || offset < best.offset))) {
      best = {Address::Space::gm, static_cast<int>(i), offset};
    }
  }
  return best;
}

std::vector<Range> GlobalMemory::unwritten(int index, Range read) const {
  return owners_[index] ? find_unwritten(read, regions_[index]) : std::vector<Range>{};
}

int GlobalMemory::guarded_by(std::int64_t address) const {
  for (const auto& allocation : allocations_) {
    if (allocation->has_in_guard(address)) return find(allocation->range().begin);
  }
  return -1;
}

std::vector<Finding> GlobalMemory::take_stray_writes() {
  std::vector<Finding> findings;
  for (const auto& allocation : allocations_) {
    for (const Range margin : allocation->margins()) {
      const std::optional<std::int64_t> address = find_written(margin);
      if (!address) continue;
      poison(margin);
      findings.push_back(
          {Kind::out_of_bounds,
           {"", 0, "a raw pointer", -1},
           std::nullopt,
           describe(find(allocation->range().begin), *address),
           "has written just outside a buffer from GmAlloc, in the kernel or before it",
           "check the index; a debugger can watch that byte"});
    }
  }
  // By argument, since the order of host addresses differs from run to run.
  std::ranges::sort(findings, {}, [](const Finding& finding) {
    return std::pair(finding.address.argument, finding.address.offset);
  });
  return findings;
}

}  // namespace ascsim::detail
