#include "check/core_conflicts.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "check/data_cache.h"
#include "check/findings.h"

namespace ascsim::detail {
namespace {

// Regions are swept a window at a time, which bounds the memory that the sweep takes.
constexpr std::int64_t window_bytes = 1 << 20;

// `line` is the rest of a cache line that a scalar write makes its core write back.
enum Use : std::uint8_t { read, write, update, line };

constexpr bool conflict(Use a, Use b) {
  if (a == write || b == write) return true;
  return (a == update) != (b == update);
}

struct Origin {
  int core;
  const Touch* touch;
  const Footprint* footprint;
  const Knowledge* knowledge;
};

struct Run {
  Range range{0, 0};
  Use use = read;
  const Origin* origin = nullptr;
};

// Whether `first` was done with these bytes before `second`'s core was told to go on.
bool precedes(const Run& first, const Run& second, Range shared) {
  const Origin& origin = *first.origin;
  const Knowledge& knowledge = *second.origin->knowledge;
  if (knowledge.empty()) return false;
  if (first.use == line) shared = {line_of(shared.begin), line_of(shared.begin) + line_bytes};
  const std::int64_t finished = knowledge[origin.core][index_of(origin.touch->pipe)];
  return !origin.footprint->visit(shared, finished, [](Range) { return true; });
}

class Sweep {
 public:
  Sweep(const GlobalMemory& memory, int region, std::vector<Finding>& findings)
      : memory_(memory), region_(region), findings_(findings) {}

  void check(const std::vector<Origin>& origins, Range window) {
    collect(origins, window);
    for (auto& runs : open_) runs.clear();
    for (const Run& run : runs_) {
      for (const Use use : {write, update, read, line}) {
        if (conflict(run.use, use)) check_against(run, open_[use]);
      }
      open_[run.use].push_back(&run);
    }
  }

 private:
  void check_against(const Run& run, std::vector<const Run*>& open) {
    for (std::size_t i = open.size(); i-- > 0;) {
      const Run& other = *open[i];
      const Range shared{run.range.begin, std::min(run.range.end, other.range.end)};
      if (shared.end <= shared.begin) {
        open[i] = open.back();
        open.pop_back();
      } else if (other.origin->core != run.origin->core && !precedes(run, other, shared) &&
                 !precedes(other, run, shared) &&
                 (run.use != other.use || !memory_.holds_flags(shared))) {
        const bool other_wrote = other.use != read && other.use != line;
        return report(other_wrote ? run : other, other_wrote ? other : run);
      }
    }
  }

  void collect(const std::vector<Origin>& origins, Range window) {
    runs_.clear();
    for (const Origin& origin : origins) {
      Use use = origin.touch->writes ? write : read;
      if (origin.touch->is_atomic) use = update;
      origin.footprint->visit(window, -1, [&](Range range) {
        range = {std::max(range.begin, window.begin), std::min(range.end, window.end)};
        runs_.push_back({range, use, &origin});
        if (use == write && origin.touch->pipe == Pipe::s) {
          runs_.push_back({{line_of(range.begin), range.begin}, line, &origin});
          runs_.push_back({{range.end, round_up(range.end, line_bytes)}, line, &origin});
        }
        return false;
      });
    }
    std::erase_if(runs_, [](const Run& run) { return run.range.begin == run.range.end; });
    std::sort(runs_.begin(), runs_.end(), [](const Run& a, const Run& b) {
      return std::tie(a.range, a.origin, a.use) < std::tie(b.range, b.origin, b.use);
    });
  }

  void report(const Run& run, const Run& written) {
    const Origin& a = *run.origin;
    const Origin& b = *written.origin;
    const Call& call = a.touch->call;
    const Call& other = b.touch->call;
    if (!seen_.emplace(run.use, call.file, call.line, other.file, other.line).second) return;
    Finding finding{Kind::core_conflict, location_of(call, a.core), location_of(other, b.core),
                    memory_.describe(region_, std::max(run.range.begin, written.range.begin))};
    if (run.use == line) {
      finding.kind = Kind::cache_line;
      finding.problem = fmt::format(
          "writes back a whole 64-byte cache line, in which core {} writes other bytes", b.core);
      finding.remedy = "write through UB with DataCopyPad, or give each core whole lines";
    } else {
      finding.problem =
          fmt::format("{} bytes that core {} writes", run.use == read ? "reads" : "writes", b.core);
      finding.remedy = run.use == read
                           ? "read only what this core owns, or put SyncAll between the two"
                           : "give each byte to one core, or put SyncAll between the two; "
                             "DataCopyPad writes a tail exactly";
      if (a.touch->pipe == Pipe::s || b.touch->pipe == Pipe::s) {
        finding.remedy +=
            "; a scalar access also needs DataCacheCleanAndInvalid on its own side of the wait";
      }
    }
    findings_.push_back(std::move(finding));
  }

  const GlobalMemory& memory_;
  int region_;
  std::vector<Finding>& findings_;
  std::vector<Run> runs_;
  std::array<std::vector<const Run*>, line + 1> open_;  // By their use: those that may reach on.
  std::set<std::tuple<Use, const char*, int, const char*, int>> seen_;
};

std::vector<Origin> origins_in(int region, std::span<const GmHistory> cores) {
  std::vector<Origin> origins;
  for (int core = 0; core < std::ssize(cores); ++core) {
    const auto history = cores[core].regions.find(region);
    if (history == cores[core].regions.end()) continue;
    for (const RegionHistory::Stream& stream : history->second.retired) {
      for (const Footprint& footprint : stream.trail.footprints()) {
        origins.push_back(
            {core, &stream.touch, &footprint, &cores[core].epochs[stream.touch.epoch]});
      }
    }
  }
  return origins;
}

}  // namespace

std::vector<Finding> find_core_conflicts(const GlobalMemory& memory,
                                         std::span<const GmHistory> cores,
                                         Cancellation& cancellation) {
  std::vector<Finding> findings;
  if (cores.size() < 2) return findings;
  // By argument, since the order of host addresses differs from run to run.
  std::set<std::pair<int, int>> written;
  for (const GmHistory& core : cores) {
    for (const auto& [region, history] : core.regions) {
      if (std::ranges::none_of(history.retired, [](auto& stream) { return stream.touch.writes; })) {
        continue;
      }
      written.emplace(memory.describe(region, memory.region(region).end).argument, region);
    }
  }
  for (const auto& [argument, region] : written) {
    const std::vector<Origin> origins = origins_in(region, cores);
    Sweep sweep(memory, region, findings);
    const Range range = memory.region(region);
    for (std::int64_t begin = line_of(range.begin); begin < range.end; begin += window_bytes) {
      cancellation.check();
      sweep.check(origins, {begin, begin + window_bytes});
    }
  }
  return findings;
}

}  // namespace ascsim::detail
