#include "check/overlap.h"

#include <algorithm>
#include <span>
#include <vector>

namespace ascsim::detail {
namespace {

using Uses = std::span<const BlockUse>;

// Removes and returns the uses of `repeat`, which come first.
Uses take_repeat(Uses& uses, std::int32_t repeat) {
  std::size_t count = 0;
  while (count < uses.size() && uses[count].repeat == repeat) ++count;
  const Uses taken = uses.first(count);
  uses = uses.subspan(count);
  return taken;
}

std::int64_t end_of(const BlockUse& use) {
  return std::int64_t{use.block} * block_bytes + std::bit_width(use.bytes);
}

bool allows(Sharing sharing, Uses dst, Uses src) {
  if (dst.empty() || src.empty()) return true;
  switch (sharing) {
    case Sharing::exact: return std::equal(dst.begin(), dst.end(), src.begin(), src.end());
    case Sharing::widening: return end_of(src.back()) >= end_of(dst.back());
    case Sharing::narrowing: return dst.front().address() <= src.front().address();
    default: return sharing == Sharing::any;
  }
}

// A set of bytes within the extent of the destination.
class Written {
 public:
  explicit Written(Range extent)
      : first_(extent.begin / block_bytes), blocks_(extent.end / block_bytes - first_ + 1) {}

  void add(Uses uses) {
    for (const BlockUse& use : uses) blocks_[use.block - first_] |= use.bytes;
  }

  [[nodiscard]] std::optional<std::int64_t> find(Uses uses) const {
    for (const BlockUse& use : uses) {
      const std::int64_t index = use.block - first_;
      if (index >= 0 && index < std::ssize(blocks_) && (blocks_[index] & use.bytes) != 0) {
        return use.address(blocks_[index]);
      }
    }
    return std::nullopt;
  }

 private:
  std::int64_t first_;
  std::vector<std::uint32_t> blocks_;
};

std::optional<std::int64_t> find_shared(Uses dst, Uses src) {
  for (const BlockUse& a : dst) {
    for (const BlockUse& b : src) {
      if (a.block == b.block && (a.bytes & b.bytes) != 0) return a.address(b.bytes);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::int64_t> find_overlap(const UbAccess& dst, const UbAccess& src, Sharing sharing,
                                         bool may_accumulate) {
  if (dst.blocks.empty() || src.blocks.empty() || !dst.extent.meets(src.extent)) {
    return std::nullopt;
  }
  Written written(dst.extent);
  Uses writes = dst.blocks;
  Uses reads = src.blocks;
  if (sharing == Sharing::none) {
    written.add(writes);
    return written.find(reads);
  }
  for (std::int32_t repeat = 0; !reads.empty(); ++repeat) {
    const Uses to = take_repeat(writes, repeat);
    const Uses from = take_repeat(reads, repeat);
    if (const auto address = written.find(from); address && !may_accumulate) return address;
    if (!allows(sharing, to, from)) {
      if (const auto address = find_shared(to, from)) return address;
    }
    written.add(to);
  }
  return std::nullopt;
}

}  // namespace ascsim::detail
