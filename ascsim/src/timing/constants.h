// The physical constants of the timing model. constants.cpp gives each one's value and source.
#pragma once

#include <cstdint>

#include "ascsim/ascsim.h"

namespace ascsim::detail {

// Global memory moves in sectors, and L2 holds it in lines.
constexpr std::int64_t sector_bytes = 128;
constexpr std::int64_t l2_line_bytes = 512;

struct LaunchCosts {
  double schedule_ns;
  double start_ns;     // On each core: its arguments, tiling data and TPipe.
  double per_core_ns;  // Added to every core's start for each other core that starts with it.
  double completion_ns;
  double meeting_ns;  // From the last post of another core to the end of the wait for it.
};

// In cycles.
struct ScalarCosts {
  double element;  // GetValue or SetValue, with the arithmetic around it.
  double vector_call;
  double copy_call;
  double sync;
  std::int64_t cache_bytes;  // For global memory. A read that misses it waits for L2.
  std::int64_t cache_line_bytes;
};

// In cycles.
struct VectorCosts {
  double call;
  double special_lanes;   // Elements of Exp, Ln, Sqrt or Div for each cycle.
  double gather_lanes;    // Elements of a 32-bit gather for each cycle.
  double write_conflict;  // For a repeat whose write cannot avoid the banks of a read.
};

// The vector functions of 3510. In cycles.
struct RegisterCosts {
  int window;  // Instructions between the oldest unfinished one and the newest dispatched.
  double loop_start;
  int software_factor;  // How much longer the accurate algorithms take than the instruction.
  // Latencies.
  int load, store, add, multiply, maximum, special, reduce_sum, reduce_other;
};

struct CopyCosts {
  double call_cycles;  // From the start of one copy to that of the next on its pipe.
  double bytes_per_cycle;
  std::int64_t bytes_in_flight;  // On one pipe.
  double l2_latency_ns;
  double hbm_latency_ns;
};

struct MemoryCosts {
  double l2_bytes_per_ns;
  double write_factor;  // The time that HBM spends on a write, over that of a read.
  // What HBM is charged at least, in bytes: for a request that skips L2, and for one that does not
  // begin and end on sectors.
  double uncached_bytes;
  double ragged_bytes;
  double contended_bytes;  // Added if another core's request to the line is still under way.
};

struct Constants {
  int arch;
  double cycles_per_ns{};
  double hbm_bytes_per_ns;
  std::int64_t l2_bytes{};
  LaunchCosts launch;
  ScalarCosts scalar;
  VectorCosts vector;
  RegisterCosts registers;
  CopyCosts copy;
  MemoryCosts memory;
};

Constants constants_of(const Chip& chip);

}  // namespace ascsim::detail
