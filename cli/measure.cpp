#include "cli/measure.h"

#include <algorithm>
#include <deque>
#include <functional>

#include "harness/device/gpu.h"
#include "harness/device/mirror.h"
#include "harness/speed/roof.h"
#include "harness/speed/timing.h"

namespace fusedops::cli {

#ifdef FUSEDOPS_CUDA
namespace {

/// Times one graph of calls on copies of the tensors, which overflow the cache unless they are
/// small.
Measurement measure_on_gpu(const harness::Trial& trial) {
  constexpr std::size_t calls = 128;
  const harness::Gpu gpu;
  std::deque<harness::Mirror> copies;
  Measurement result{.verdict = copies.emplace_back(trial, gpu).run_and_judge(),
                     .bytes = trial.traffic().bytes()};
  while (copies.size() < calls && copies.size() * result.bytes < 8 * gpu.cache_bytes()) {
    copies.emplace_back(trial, gpu).upload();
  }
  const auto graph = gpu.capture([&] {
    for (std::size_t call = 0; call < calls; ++call) copies[call % copies.size()].launch();
  });
  const double seconds = gpu.seconds(graph) / calls;
  const double rate = static_cast<double>(result.bytes) / seconds;
  result.speed = {seconds * 1e6, rate / 1e9, rate / gpu.copy_rate()};
  return result;
}

}  // namespace
#endif

Measurement measure(const harness::Trial& trial, const Context& context) {
#ifdef FUSEDOPS_CUDA
  if (context.device.kind() == DeviceKind::cuda) return measure_on_gpu(trial);
#endif
  constexpr int rounds = 21;
  const harness::Traffic traffic = trial.traffic();
  LaunchReport launch;
  Context reporting = context;
  reporting.report = &launch;
  Measurement result{.verdict = trial.run_and_judge(reporting), .bytes = traffic.bytes()};
  result.launch = launch;
  if (context.device.kind() == DeviceKind::sim) {
    if (const double us = launch.time.task_us; us > 0) {
      result.speed = {us, static_cast<double>(result.bytes) / us / 1e3,
                      harness::modelled_stream_us(traffic, context.device) / us};
    }
    return result;
  }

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
