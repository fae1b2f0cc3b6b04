#include "timing/l2.h"

#include <algorithm>
#include <bit>

namespace ascsim {

using detail::l2_line_bytes;

std::shared_ptr<L2> make_l2() { return std::make_shared<L2>(); }

void L2::add_buffer(detail::Range range, const std::shared_ptr<const void>& owner) {
  page_bytes_ = {};
  Extent fresh{.end = 0, .owner = owner ? std::optional(std::weak_ptr(owner)) : std::nullopt};
  auto known = extents_.lower_bound(range.begin);
  if (known != extents_.begin() && std::prev(known)->second.end > range.begin) --known;
  while (known != extents_.end() && known->first < range.end) {
    Extent& extent = known->second;
    if (extent.owner && extent.owner->expired()) {
      for (auto& [number, page] : extent.pages) {
        for (Line& line : page) drop(line);
      }
      known = extents_.erase(known);
      continue;
    }
    fresh.end = known->first;
    if (range.begin < fresh.end) extents_.emplace(range.begin, fresh);
    range.begin = extent.end;
    ++known;
  }
  fresh.end = range.end;
  if (range.begin < fresh.end) extents_.emplace(range.begin, fresh);
}

L2::Line& L2::line(std::int64_t address) {
  if (address < page_bytes_.begin || address >= page_bytes_.end) find_page(address);
  return (*page_)[(address - page_start_ + l2_line_bytes / 2) / l2_line_bytes];
}

void L2::find_page(std::int64_t address) {
  constexpr std::int64_t page_bytes = page_lines * l2_line_bytes;
  auto& [begin, extent] = *std::prev(extents_.upper_bound(address));
  const std::int64_t number = (address - begin + l2_line_bytes / 2) / page_bytes;
  const auto [found, is_new] = extent.pages.try_emplace(number);
  page_ = &found->second;
  page_start_ = begin + number * page_bytes;
  const std::int64_t first = page_start_ - l2_line_bytes / 2;
  page_bytes_ = {std::max(begin, first), std::min(extent.end, first + page_bytes)};
  if (!is_new) return;

  // A chip scatters lines over the channels by a hash of their address. This has the same effect,
  // and does not depend on the host's addresses: each page has every channel once, in its own
  // order.
  std::uint64_t hash = ++pages_made_ * 0x9E3779B97F4A7C15U;
  hash = (hash ^ hash >> 32U) * 0x9E3779B97F4A7C15U;
  for (std::int64_t i = 0; i < page_lines; ++i) {
    (*page_)[i].channel = ((hash >> 56U) + i * (hash >> 48U | 1U)) % detail::hbm_channels;
  }
}

void L2::clear() {
  extents_.clear();
  page_bytes_ = {};
  ring_.older = ring_.newer = &ring_;
  held_ = 0;
}

void L2::drop(Line& line) {
  if (line.older == nullptr) return;
  line.older->newer = line.newer;
  line.newer->older = line.older;
  line.older = line.newer = nullptr;
  --held_;
}

L2::WriteBack L2::touch(Line& line, std::int64_t capacity) {
  drop(line);
  ++held_;
  line.older = ring_.older;
  line.newer = &ring_;
  line.older->newer = ring_.older = &line;

  WriteBack written;
  while (held_ > capacity) {
    Line& oldest = *ring_.newer;
    drop(oldest);
    written = {written.sectors + std::popcount(oldest.dirty), oldest.channel};
    oldest.valid = oldest.dirty = 0;
  }
  return written;
}

}  // namespace ascsim
