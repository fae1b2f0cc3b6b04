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
enum Use : std::uint8_t { read, write, line };

struct Origin {
  int core;
  const Touch* touch;
  const Footprint* footprint;
};

struct Run {
  Range range{0, 0};
  Use use = read;
  const Origin* origin = nullptr;
};

// Of the runs so far, the two that reach furthest and are from different cores.
class Reach {
 public:
  void add(const Run& run) {
    if (run.range.end > first_.range.end) {
      if (!same_core(first_, run)) second_ = first_;
      first_ = run;
    } else if (!same_core(first_, run) && run.range.end > second_.range.end) {
      second_ = run;
    }
  }

  // A run of another core that covers the start of `run`.
  [[nodiscard]] const Run* covering(const Run& run) const {
    const Run& other = same_core(first_, run) ? second_ : first_;
    return other.range.end > run.range.begin ? &other : nullptr;
  }

 private:
  static bool same_core(const Run& a, const Run& b) {
    return a.origin != nullptr && a.origin->core == b.origin->core;
  }
  Run first_;
  Run second_;
};

class Sweep {
 public:
  Sweep(const GlobalMemory& memory, int region, std::vector<Finding>& findings)
      : memory_(memory), region_(region), findings_(findings) {}

  void check(const std::vector<Origin>& origins, Range window) {
    collect(origins, window);
    std::array<Reach, 3> reach;
    for (const Run& run : runs_) {
      if (const Run* other = reach[write].covering(run)) report(run, *other);
      if (run.use == write) {
        for (const Use use : {read, line}) {
          if (const Run* other = reach[use].covering(run)) report(*other, run);
        }
      }
      reach[run.use].add(run);
    }
  }

 private:
  void collect(const std::vector<Origin>& origins, Range window) {
    runs_.clear();
    for (const Origin& origin : origins) {
      origin.footprint->visit(window, -1, [&](Range range) {
        range = {std::max(range.begin, window.begin), std::min(range.end, window.end)};
        runs_.push_back({range, origin.touch->writes ? write : read, &origin});
        if (origin.touch->writes && origin.touch->pipe == Pipe::s) {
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
      finding.problem = fmt::format("{} bytes that core {} writes",
                                    run.use == write ? "writes" : "reads", b.core);
      finding.remedy = run.use == write
                           ? "give each byte to one core; DataCopyPad writes a tail exactly"
                           : "read only what this core owns, or use a second launch";
    }
    findings_.push_back(std::move(finding));
  }

  const GlobalMemory& memory_;
  int region_;
  std::vector<Finding>& findings_;
  std::vector<Run> runs_;
  std::set<std::tuple<Use, const char*, int, const char*, int>> seen_;
};

std::vector<Origin> origins_in(int region, std::span<const GmHistory> cores) {
  std::vector<Origin> origins;
  for (int core = 0; core < std::ssize(cores); ++core) {
    const auto history = cores[core].find(region);
    if (history == cores[core].end()) continue;
    for (const auto* streams : {&history->second.writes, &history->second.reads}) {
      for (const RegionHistory::Stream& stream : *streams) {
        for (const Footprint& footprint : stream.trail.footprints()) {
          origins.push_back({core, &stream.touch, &footprint});
        }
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
    for (const auto& [region, history] : core) {
      if (history.writes.empty()) continue;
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
