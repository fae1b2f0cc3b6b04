#include "cli/measure.h"

#include <algorithm>
#include <functional>

#include "harness/roof.h"
#include "harness/timing.h"

namespace fusedops::cli {

Measurement measure(const harness::Trial& trial, const Context& context) {
  constexpr int rounds = 21;
  const harness::Traffic traffic = trial.traffic();
  LaunchReport launch;
  Context reporting = context;
  reporting.report = &launch;
  Measurement result{.verdict = trial.run_and_judge(reporting), .bytes = traffic.bytes()};
  result.launch = launch;
  if (context.device.kind() == DeviceKind::sim) return result;

  const auto ours = [&] { harness::require(trial.run(context)); };
  const auto seconds = harness::time_interleaved(
      {ours, harness::fastest_stream(traffic, cpu_threads(context))}, rounds);
  std::vector<double> shares(rounds);
  std::ranges::transform(seconds[1], seconds[0], shares.begin(), std::divides());
  const double time_us = harness::median(seconds[0]) * 1e6;
  result.speed = {time_us, static_cast<double>(result.bytes) / time_us / 1e3,
                  harness::median(shares)};
  return result;
}

}  // namespace fusedops::cli
