#pragma once

// The roof: the fastest loop that moves the same bytes as an operator and computes nothing.

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "fusedops/device.h"

namespace fusedops::harness {

struct Traffic {
  std::vector<std::span<const std::byte>> reads;
  std::vector<std::span<std::byte>> writes;  ///< The main output first.

  [[nodiscard]] std::size_t bytes() const;
};

/// Times several streaming loops (one thread or `threads`, cached or streaming stores, with and
/// without prefetch, one or two positions at a time) and returns the fastest. All of them leave
/// garbage in `traffic.writes`.
std::function<void()> fastest_stream(const Traffic& traffic, int threads);

/// The modelled time of the fastest such kernel on a simulated chip.
double modelled_stream_us(const Traffic& traffic, Device device);

}  // namespace fusedops::harness
