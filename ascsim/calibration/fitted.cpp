// The guesses are CANN's figures where it gives any, and otherwise round numbers of the right size.

#include "fitted.h"

#include "timing/constants.h"

namespace calibration {

std::vector<Fitted> fitted_constants(int arch) {
  ascsim::detail::Constants& c = ascsim::detail::constants_of(arch);
  const bool is_2201 = arch == 2201;
#define FITTED(name, ...) Fitted{#name, &c.name, __VA_ARGS__}
  std::vector<Fitted> all{
      FITTED(scalar.element, 10),
      FITTED(scalar.vector_call, 10),
      FITTED(scalar.queue_call, 10),
      FITTED(scalar.handover, 10),
      FITTED(vector.call, is_2201 ? 20.0 : 10),
      FITTED(copy.call_cycles, 30),
      FITTED(copy.write_latency_ns, 100),
      FITTED(copy.hbm_latency_ns, 300),
      FITTED(memory.hbm_bytes_per_ns, 1600, "rate"),
      FITTED(memory.l2_bytes_per_cycle, is_2201 ? 55.0 : 50, "rate"),
      FITTED(memory.write_factor, 1),
      FITTED(memory.line_ns, 10),
  };
  const std::vector<Fitted> of_2201{
      FITTED(warm_launch.start_ns, 1000),     FITTED(warm_launch.per_core_ns, 20),
      FITTED(warm_launch.completion_ns, 500), FITTED(copy.bytes_per_cycle, 110, "rate"),
      FITTED(vector.write_conflict, 1),       FITTED(copy.l2_latency_ns, 100),
      FITTED(memory.uncached_bytes, 128),
  };
  const std::vector<Fitted> of_3510{
      FITTED(cold_launch.start_ns, 1000),
      FITTED(cold_launch.per_core_ns, 20),
      FITTED(cold_launch.first_read_ns, 300),
      FITTED(cold_launch.completion_ns, 500),
      FITTED(vector.sum_cycles, 1),
      FITTED(registers.function_start, 25),
      FITTED(registers.window, 100, "rate"),
      FITTED(registers.loop_start, 10),
      FITTED(registers.forwarded, 1, "whole"),
  };
#undef FITTED
  for (const Fitted& constant : is_2201 ? of_2201 : of_3510) all.push_back(constant);
  return all;
}

void set_l2_share(int arch, double share) { ascsim::detail::constants_of(arch).l2_share = share; }

}  // namespace calibration
