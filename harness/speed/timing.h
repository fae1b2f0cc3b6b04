#pragma once

#include <functional>
#include <vector>

namespace fusedops::harness {

/// Times the tasks in turn, `rounds` times over, so that a drift of the machine meets them all.
/// Gives seconds for one call, indexed `[task][round]`. Each timing follows an untimed call, and
/// short tasks are repeated to fill a millisecond.
std::vector<std::vector<double>> time_interleaved(const std::vector<std::function<void()>>& tasks,
                                                  int rounds);

double median(std::vector<double> values);

}  // namespace fusedops::harness
