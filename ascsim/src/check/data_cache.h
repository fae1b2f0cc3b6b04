// The scalar pipe reaches global memory through a write-back cache that copies go around. This
// finds where one core's scalar accesses and copies would see different data.
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "check/findings.h"
#include "machine/global_memory.h"
#include "machine/instruction.h"

namespace ascsim::detail {

constexpr std::int64_t line_bytes = 64;
constexpr std::int64_t line_of(std::int64_t address) { return address / line_bytes * line_bytes; }

class DataCache {
 public:
  DataCache(const GlobalMemory& memory, Findings& findings)
      : memory_(memory), findings_(findings) {}

  // Tells a scalar read how old its line is.
  void check(const Call& call, Pipe pipe, GmAccess& access, std::int32_t epoch);
  // The scalar writes that have not reached memory yet.
  [[nodiscard]] std::vector<std::pair<Call, GmAccess>> dirty() const;
  void clean(std::int64_t address);
  void clean_all();

 private:
  // The masks have a bit for each byte.
  struct Line {
    std::int64_t arrival;
    std::int32_t epoch;
    std::uint64_t dirty = 0;
    std::uint64_t stale = 0;
    Call scalar_write{};
    Call copy{};
  };

  void check_scalar(const Call& call, GmAccess& access, std::int32_t epoch);
  void check_copy(const Call& call, const GmAccess& access);
  Line& fetch(std::int64_t address, std::int32_t epoch);
  void report(const Call& call, const Call& other, int region, std::int64_t address,
              const char* problem);

  const GlobalMemory& memory_;
  Findings& findings_;
  std::map<std::int64_t, Line> lines_;
  std::map<std::int64_t, std::int64_t> by_arrival_;
  std::int64_t arrivals_ = 0;
};

}  // namespace ascsim::detail
