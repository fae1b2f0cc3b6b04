// Every constant is one of these:
//   CANN     from its documents or platform files;
//   fitted   to the named `fit` rows of ascsim/calibration/timings.csv;
//   assumed  where there is neither.

#include "timing/constants.h"

#include "parts.h"

namespace ascsim::detail {
namespace {

constexpr Constants ascend_910b1{
    .arch = 2201,
    .hbm_bytes_per_ns = 1473,  // fitted: copy_a2_3, copy_a2_5, add_a2_5
    .launch =
        {
            .schedule_ns = 200,    // CANN
            .start_ns = 1000,      // CANN
            .per_core_ns = 130,    // fitted: mean core time less MTE2 time, of copy_a2_*
            .completion_ns = 500,  // CANN
            .meeting_ns = 180,     // assumed: a write to L2 and a read from it
        },
    .scalar =
        {
            .element = 11.3,   // fitted: add_a2_0
            .vector_call = 4,  // fitted: add_a2_1, which gives only the sum of these three
            .copy_call = 4,
            .sync = 1.25,
            .cache_bytes = 32768,    // CANN
            .cache_line_bytes = 64,  // CANN
        },
    .vector =
        {
            .call = 22,              // fitted: bank_a2_1
            .special_lanes = 32,     // CANN
            .gather_lanes = 5,       // CANN
            .write_conflict = 0.77,  // fitted: bank_a2_5
        },
    .registers = {},
    .copy =
        {
            .call_cycles = 21,         // fitted: copy_a2_1
            .bytes_per_cycle = 64,     // CANN for writes; assumed for reads
            .bytes_in_flight = 65536,  // assumed: enough to hide the latency
            .l2_latency_ns = 90,       // fitted: the store of add_a2_1
            .hbm_latency_ns = 235,     // fitted: the loads of add_a2_1
        },
    .memory =
        {
            .l2_bytes_per_ns = 5200,  // CANN
            .write_factor = 1.6,      // fitted: add_a2_3
            .uncached_bytes = 195,    // fitted: copy_a2_8
            .ragged_bytes = 512,      // CANN: requests are rounded up. copy_a2_4 bears it out.
            .contended_bytes = 135,   // fitted: copy_a2_7
        },
};

constexpr Constants ascend_950pr{
    .arch = 3510,
    .hbm_bytes_per_ns = 1632,  // fitted: copy_950_3, copy_950_5
    .launch =
        {
            .schedule_ns = 200,    // CANN
            .start_ns = 1000,      // CANN
            .per_core_ns = 18,     // fitted: task time less MTE2 time, of copy_950_*
            .completion_ns = 500,  // CANN
            .meeting_ns = 250,     // assumed, as on 2201
        },
    .scalar =
        {
            .element = 10,           // fitted: add_950_0
            .vector_call = 12,       // fitted: gelu_950_0 less gelu_950_1
            .copy_call = 4,          // assumed, as on 2201
            .sync = 1.25,            // assumed, as on 2201
            .cache_bytes = 32768,    // assumed, as on 2201
            .cache_line_bytes = 64,  // CANN
        },
    .vector =
        {
            .call = 5,            // fitted: add_950_1, less the latencies of a load, Add and store
            .special_lanes = 32,  // CANN: 16 on each of two units
            .gather_lanes = 32,   // CANN
            .write_conflict = 0,
        },
    .registers =
        {
            .window = 170,         // fitted: gelu_950_1, gelu_950_2
            .loop_start = 6.6,     // fitted: softmax_950_2, softmax_950_4
            .software_factor = 4,  // assumed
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
            .call_cycles = 39,         // fitted: copy_950_1
            .bytes_per_cycle = 64,     // assumed, as on 2201
            .bytes_in_flight = 65536,  // assumed: enough to hide the latency
            .l2_latency_ns = 125,      // assumed: the share of the next that it has on 2201
            .hbm_latency_ns = 330,     // fitted: add_950_1
        },
    .memory =
        {
            .l2_bytes_per_ns = 5200,  // CANN
            .write_factor = 1.45,     // fitted: add_950_3, gelu_950_*
            .uncached_bytes = 128,    // fitted: copy_950_8
            .ragged_bytes = 128,      // CANN
            .contended_bytes = 2.5,   // fitted: copy_950_7
        },
};

}  // namespace

Constants constants_of(const Chip& chip) {
  const Part& part = find_part(chip.name);
  Constants constants = part.arch == 2201 ? ascend_910b1 : ascend_950pr;
  constants.cycles_per_ns = part.cycles_per_ns;
  constants.l2_bytes = std::int64_t{part.l2_mebibytes} << 20;
  constants.hbm_bytes_per_ns *= part.hbm_share;
  return constants;
}

}  // namespace ascsim::detail
