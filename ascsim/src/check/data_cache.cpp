#include "check/data_cache.h"

#include <algorithm>
#include <bit>

namespace ascsim::detail {
namespace {

constexpr std::size_t cache_lines = 32 * 1024 / line_bytes;

std::uint64_t bytes_in_line(Range range, std::int64_t line) {
  return low_bits<std::uint64_t>(range.end - line) & ~low_bits<std::uint64_t>(range.begin - line);
}

}  // namespace

void DataCache::check(const Call& call, Pipe pipe, GmAccess& access, std::int32_t epoch) {
  if (pipe == Pipe::s && !access.skips_cache) {
    check_scalar(call, access, epoch);
  } else {
    check_copy(call, access);
  }
}

void DataCache::check_scalar(const Call& call, GmAccess& access, std::int32_t epoch) {
  const Range range = access.footprint.extent();
  for (std::int64_t address = line_of(range.begin); address < range.end; address += line_bytes) {
    Line& line = fetch(address, epoch);
    if (!access.writes) access.fetched = std::min(access.fetched.value_or(epoch), line.epoch);
    const std::uint64_t bytes = bytes_in_line(range, address);
    if (const std::uint64_t stale = line.stale & (access.writes ? ~bytes : bytes); stale != 0) {
      report(call, line.copy, access.region, address + std::countr_zero(stale),
             access.writes ? "will write back a cache line that is older than a copy into it"
                           : "reads from a cache line that is older than a copy into it");
    }
    if (access.writes) {
      line.dirty |= bytes;
      line.stale &= ~bytes;
      line.scalar_write = call;
    }
  }
}

void DataCache::check_copy(const Call& call, const GmAccess& access) {
  const Range range = access.footprint.extent();
  for (auto entry = lines_.lower_bound(line_of(range.begin));
       entry != lines_.end() && entry->first < range.end; ++entry) {
    const std::int64_t address = entry->first;
    Line& line = entry->second;
    std::uint64_t bytes = 0;
    access.footprint.visit({address, address + line_bytes}, -1, [&](Range run) {
      bytes |= bytes_in_line(run, address);
      return false;
    });
    if (bytes == 0) continue;
    if (access.writes && line.dirty != 0) {
      report(call, line.scalar_write, access.region, address + std::countr_zero(bytes),
             "writes into a 64-byte line that the scalar pipe's cache will write back over it");
    } else if (access.writes) {
      line.stale |= bytes;
      line.copy = call;
    } else if ((line.dirty & bytes) != 0) {
      report(call, line.scalar_write, access.region, address + std::countr_zero(line.dirty & bytes),
             "reads bytes whose new value is still in the scalar pipe's cache");
    }
  }
}

std::vector<std::pair<Call, GmAccess>> DataCache::dirty() const {
  std::vector<std::pair<Call, GmAccess>> writes;
  for (const auto& [address, line] : lines_) {
    if (line.dirty == 0) continue;
    const int first = std::countr_zero(line.dirty);
    const Footprint bytes(address + first, std::bit_width(line.dirty) - first);
    writes.emplace_back(line.scalar_write,
                        GmAccess{memory_.find(address + first), true, bytes, false});
  }
  return writes;
}

DataCache::Line& DataCache::fetch(std::int64_t address, std::int32_t epoch) {
  const auto [entry, is_new] = lines_.try_emplace(address, Line{arrivals_, epoch});
  if (is_new) {
    by_arrival_.emplace(arrivals_++, address);
    if (lines_.size() > cache_lines) clean(by_arrival_.begin()->second);
  }
  return entry->second;
}

void DataCache::clean(std::int64_t address) {
  if (const auto line = lines_.extract(line_of(address))) by_arrival_.erase(line.mapped().arrival);
}

void DataCache::clean_all() {
  lines_.clear();
  by_arrival_.clear();
}

void DataCache::report(const Call& call, const Call& other, int region, std::int64_t address,
                       const char* problem) {
  findings_.report(call, {Kind::cache_line, memory_.describe(region, address), problem,
                          "call DataCacheCleanAndInvalid on the line between the two, or move all "
                          "of this data with copies",
                          &other});
}

}  // namespace ascsim::detail
