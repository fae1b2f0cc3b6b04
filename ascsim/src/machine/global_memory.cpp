#include "machine/global_memory.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <new>
#include <stdexcept>

namespace ascsim::detail {
namespace {

std::int64_t address_of(const void* pointer) { return reinterpret_cast<std::intptr_t>(pointer); }

struct Allocation {
  std::unique_ptr<void, decltype(&std::free)> storage;
  std::int64_t bytes;
};

struct Allocations {
  std::mutex mutex;
  std::map<std::int64_t, Allocation> by_address;
};

Allocations& allocations() {
  // Never destroyed, so that a static object's destructor may still call GmFree.
  static auto* const all = new Allocations;
  return *all;
}

}  // namespace

void* gm_alloc(std::size_t bytes) {
  constexpr std::size_t alignment = 512;
  // Twice, which also leaves a gap after the buffer. calloc touches no page of a large one.
  std::size_t space = bytes + 2 * alignment;
  void* data = space > bytes ? std::calloc(space, 1) : nullptr;
  if (data == nullptr) throw std::bad_alloc();
  Allocation allocation{{data, std::free}, static_cast<std::int64_t>(bytes)};
  std::align(alignment, bytes, data, space);
  const std::scoped_lock lock(allocations().mutex);
  allocations().by_address.emplace(address_of(data), std::move(allocation));
  return data;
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
      ranges.push_back({begin, begin + allocation.bytes});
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

}  // namespace ascsim::detail
