// The physical constants of the timing model. constants.cpp gives each one's value and source.
#pragma once

#include <cstdint>

#include "ascsim/ascsim.h"

namespace ascsim::detail {

// Global memory moves in sectors, and L2 holds it in lines.
constexpr std::int64_t sector_bytes = 128;
constexpr std::int64_t l2_line_bytes = 512;

constexpr int hbm_channels = 64;

struct LaunchCosts {
  double schedule_ns;
  double start_ns;       // On each core: its code, arguments and tiling data.
  double per_core_ns;    // Added to every core's start for each other core that starts with it.
  double first_read_ns;  // Added to each core's first copy in, whose address is not yet translated.
  double completion_ns;
};

// In cycles.
struct ScalarCosts {
  double element;      // GetValue or SetValue, with the arithmetic around it.
  double vector_call;  // With the arithmetic for its addresses, as is the next.
  double copy_call;
  double queue_call;  // AllocTensor, EnQue, DeQue or FreeTensor, or a buffer of InitBuffer.
  double sync;
  double handover;           // From a flag being set to the end of the wait for it.
  std::int64_t cache_bytes;  // For global memory. A read that misses it waits for L2.
  std::int64_t cache_line_bytes;
};

// In cycles.
struct VectorCosts {
  double call;
  double special_lanes;   // Elements of Exp, Ln, Sqrt or Div for each cycle.
  double sum_cycles;      // For each repeat that is summed whole.
  double gather_lanes;    // Elements of a 32-bit gather for each cycle.
  double write_conflict;  // For a repeat whose write cannot avoid the banks of a read.
};

// The vector functions of 3510. In cycles.
struct RegisterCosts {
  double function_start;
  double window;  // Instructions between the oldest unfinished one and the newest dispatched.
  double loop_start;
  double forwarded;     // How much sooner arithmetic passes its result on than it ends. Whole.
  int software_factor;  // How much longer the accurate algorithms take than the instruction.
  // Latencies.
  int load, store, add, multiply, maximum, special, reduce_sum, reduce_other;
};

struct CopyCosts {
  double call_cycles;         // From the start of one copy to that of the next on its pipe.
  double bytes_per_cycle;     // Of a core's port, which its two pipes share.
  double requests_in_flight;  // On one pipe. Each is within a line.
  double l2_latency_ns;
  double write_latency_ns;
  double hbm_latency_ns;
  double meeting_ns;  // From the last post of another core to the end of the wait for it.
};

struct MemoryCosts {
  double hbm_bytes_per_ns;
  double l2_bytes_per_cycle;  // For each vector core of the chip.
  double write_factor;        // The time that HBM spends on a write, over that of a read.
  double write_burst_bytes;   // That a channel gathers before it writes.
  // What HBM is charged at least, in bytes: for a request that skips L2, and for one that does not
  // begin and end on sectors.
  double uncached_bytes;
  double ragged_bytes;
  // For how long a request keeps other cores from its line. A write of part of a block must read
  // the line first, and keeps them twice as long.
  double line_ns;
};

struct Constants {
  int arch;
  LaunchCosts cold_launch;
  LaunchCosts flushed_launch;
  LaunchCosts warm_launch;
  ScalarCosts scalar;
  VectorCosts vector;
  RegisterCosts registers;
  CopyCosts copy;
  MemoryCosts memory;
  double l2_share = 1;  // Of the chip's. The calibration shrinks it along with a kernel's data.

  // Of one part, and one launch.
  int cores{};
  double cycles_per_ns{};
  std::int64_t l2_bytes{};
  Start start{};

  [[nodiscard]] const LaunchCosts& launch() const {
    if (start == Start::warm) return warm_launch;
    return start == Start::cold ? cold_launch : flushed_launch;
  }
};

// What all parts of an architecture share. Only the calibration changes it.
Constants& constants_of(int arch);

// Throws std::invalid_argument for a bad clock.
Constants constants_of(const Chip& chip, const Options& options);

}  // namespace ascsim::detail
