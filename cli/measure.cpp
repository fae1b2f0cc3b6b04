#include "cli/measure.h"

#include <algorithm>
#include <functional>

#include "harness/roof.h"
#include "harness/timing.h"
#include "harness/trial.h"

namespace fusedops::cli {

Measurement measure(const harness::Case& description, const Context& context, std::uint64_t seed) {
  constexpr int rounds = 21;
  const harness::Trial trial(description, seed);
  const harness::Traffic traffic = trial.traffic();
  Measurement result{.verdict = trial.run_and_judge(context), .bytes = traffic.bytes()};

  const auto ours = [&] { harness::require(trial.run(context)); };
  const auto seconds = harness::time_interleaved(
      {ours, harness::fastest_stream(traffic, cpu_threads(context))}, rounds);
  std::vector<double> shares(rounds);
  std::ranges::transform(seconds[1], seconds[0], shares.begin(), std::divides());
  result.time_us = harness::median(seconds[0]) * 1e6;
  result.roof_share = harness::median(shares);
  return result;
}

}  // namespace fusedops::cli
