#include "harness/speed/timing.h"

#include <algorithm>
#include <chrono>

namespace fusedops::harness {
namespace {

double seconds_per_call(const std::function<void()>& task, int calls) {
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < calls; ++call) task();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / calls;
}

}  // namespace

std::vector<std::vector<double>> time_interleaved(const std::vector<std::function<void()>>& tasks,
                                                  int rounds) {
  std::vector<std::vector<double>> seconds(tasks.size());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      const double calls = 1e-3 / seconds_per_call(tasks[i], 1);
      seconds[i].push_back(
          seconds_per_call(tasks[i], static_cast<int>(std::clamp(calls, 1.0, 1e4))));
    }
  }
  return seconds;
}

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace fusedops::harness
