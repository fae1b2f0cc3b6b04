// Every constant is one of these:
//   CANN        from its documents or platform files;
//   fitted      by ascsim/calibration/fit.py, to all the `fit` rows of its architecture at once;
//   cann-bench  what its timings of CANN's own SwiGlu and RmsNorm leave over, in the median;
//   assumed     where there is none of those.

#include "timing/constants.h"

#include <fmt/format.h>

#include <array>
#include <stdexcept>

#include "parts.h"

namespace ascsim {
namespace detail {
namespace {

constexpr LaunchCosts not_warm_2201{
    .schedule_ns = 200,  // CANN
    .start_ns = 1000,    // CANN
    .per_core_ns = 200,  // cann-bench
    .first_read_ns = 0,
    .completion_ns = 500,  // CANN
};

constexpr Constants of_2201{
    .arch = 2201,
    .cold_launch = not_warm_2201,  // assumed: no short row tells it from a flushed one
    .flushed_launch = not_warm_2201,
    .warm_launch =
        {
            .schedule_ns = 200,   // CANN
            .start_ns = 578,      // fitted
            .per_core_ns = 23.4,  // fitted
            .first_read_ns = 0,
            .completion_ns = 474,  // fitted
        },
    .scalar =
        {
            .element = 11.3,         // fitted
            .vector_call = 24.6,     // fitted
            .copy_call = 4,          // assumed
            .queue_call = 22.2,      // fitted
            .sync = 1.25,            // assumed
            .handover = 3.91,        // fitted
            .cache_bytes = 32768,    // CANN
            .cache_line_bytes = 64,  // CANN
        },
    .vector =
        {
            .call = 22,               // fitted, on calls with auto-sync's barriers between them
            .special_lanes = 32,      // CANN
            .sum_cycles = 7,          // CANN
            .gather_lanes = 5,        // CANN
            .write_conflict = 0.793,  // fitted
        },
    .registers = {},
    .copy =
        {
            .call_cycles = 20.9,        // fitted
            .bytes_per_cycle = 102,     // fitted
            .requests_in_flight = 128,  // assumed: 64 KB in whole lines, which hides the latency
            .l2_latency_ns = 89.7,      // fitted
            .write_latency_ns = 61.9,   // fitted
            .hbm_latency_ns = 232,      // fitted
            .meeting_ns = 180,          // assumed: a write to L2 and a read from it
        },
    .memory =
        {
            .hbm_bytes_per_ns = 1460,    // fitted
            .l2_bytes_per_cycle = 55.8,  // fitted
            .write_factor = 1.65,        // fitted
            .write_burst_bytes = 8192,   // assumed: 16 lines
            .uncached_bytes = 202,       // fitted
            .ragged_bytes = 512,         // CANN: requests are rounded up
            .line_ns = 25.4,             // fitted
        },
};

constexpr Constants of_3510{
    .arch = 3510,
    .cold_launch =
        {
            .schedule_ns = 200,     // CANN
            .start_ns = 972,        // fitted
            .per_core_ns = 11.7,    // fitted
            .first_read_ns = 883,   // fitted
            .completion_ns = 2190,  // fitted
        },
    .flushed_launch =
        {
            .schedule_ns = 200,  // CANN
            .start_ns = 1000,    // CANN
            .per_core_ns = 12,   // assumed, as when cold
            .first_read_ns = 0,
            .completion_ns = 700,  // cann-bench
        },
    .warm_launch =  // assumed: as on 2201, but with no more for each core than a cold launch has
    {
        .schedule_ns = 200,
        .start_ns = 580,
        .per_core_ns = 12,
        .first_read_ns = 0,
        .completion_ns = 490,
    },
    .scalar =
        {
            .element = 10,           // fitted
            .vector_call = 13.1,     // fitted
            .copy_call = 4,          // assumed, as on 2201
            .queue_call = 27.3,      // fitted
            .sync = 1.25,            // assumed, as on 2201
            .handover = 6.61,        // fitted
            .cache_bytes = 32768,    // assumed, as on 2201
            .cache_line_bytes = 64,  // CANN
        },
    .vector =
        {
            .call = 6.6,          // fitted: besides the latencies of a load, the step and a store
            .special_lanes = 32,  // CANN: 16 on each of two units
            .sum_cycles = 3.42,   // fitted
            .gather_lanes = 32,   // CANN
            .write_conflict = 0,
        },
    .registers =
        {
            .function_start = 74.8,  // fitted
            .window = 120,           // fitted
            .loop_start = 6.44,      // fitted
            .forwarded = 4,          // fitted
            .software_factor = 4,    // assumed
            // CANN, from its simulator's traces; `special` is assumed.
            .load = 9,
            .store = 9,
            .add = 7,
            .multiply = 8,
            .maximum = 6,
            .special = 17,
            .reduce_sum = 22,
            .reduce_other = 16,
        },
    .copy =
        {
            .call_cycles = 39.2,        // fitted
            .bytes_per_cycle = 100,     // CANN
            .requests_in_flight = 128,  // assumed: 64 KB in whole lines, which hides the latency
            .l2_latency_ns = 125,       // assumed: the share of HBM's that it has on 2201
            .write_latency_ns = 138,    // fitted
            .hbm_latency_ns = 296,      // fitted
            .meeting_ns = 250,          // assumed: a write to L2 and a read from it
        },
    .memory =
        {
            .hbm_bytes_per_ns = 1670,    // fitted
            .l2_bytes_per_cycle = 46.3,  // fitted
            .write_factor = 1.43,        // fitted
            .write_burst_bytes = 8192,   // assumed: 16 lines
            .uncached_bytes = 128,       // CANN
            .ragged_bytes = 128,         // CANN
            .line_ns = 4,                // assumed, within the rows' bound of about 6
        },
};

}  // namespace

Constants& constants_of(int arch) {
  static std::array tables{of_2201, of_3510};
  return tables[arch == 2201 ? 0 : 1];
}

Constants constants_of(const Chip& chip, const Options& options) {
  // Far wider than any chip's. It catches a clock that is given in GHz or in Hz.
  constexpr int least_mhz = 100;
  constexpr int most_mhz = 10'000;
  if (const int mhz = options.clock_mhz.value_or(least_mhz); mhz < least_mhz || mhz > most_mhz) {
    throw std::invalid_argument(fmt::format(
        "the clock (ASCSIM_CLOCK_MHZ) is {} MHz; expected {} to {}", mhz, least_mhz, most_mhz));
  }
  const Part& part = find_part(chip.name);
  Constants constants = constants_of(part.arch);
  constants.cores = part.vector_cores;
  constants.cycles_per_ns = options.clock_mhz ? *options.clock_mhz / 1e3 : part.cycles_per_ns;
  constants.l2_bytes =
      static_cast<std::int64_t>(constants.l2_share * part.l2_mebibytes * (1 << 20));
  constants.memory.hbm_bytes_per_ns *= part.hbm_share;
  constants.start = options.start;
  return constants;
}

}  // namespace detail

const char* name_of(Start start) {
  return std::array{"cold", "flushed", "warm"}[static_cast<int>(start)];
}

Start find_start(std::string_view name) {
  for (const Start start : {Start::cold, Start::flushed, Start::warm}) {
    if (name == name_of(start)) return start;
  }
  throw std::invalid_argument(
      fmt::format("the start (ASCSIM_START) is '{}'; expected cold, flushed or warm", name));
}

}  // namespace ascsim
