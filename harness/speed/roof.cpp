#include "harness/speed/roof.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "ascend/sim/backend.h"
#include "harness/speed/timing.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "harness/speed/roof.cpp"
#include <hwy/foreach_target.h>
// Per-target headers follow foreach_target.h.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

#ifndef FUSEDOPS_HARNESS_ROOF_ONCE
#define FUSEDOPS_HARNESS_ROOF_ONCE
namespace fusedops::harness {
namespace {

constexpr std::size_t line = 64;

struct Style {
  int threads;
  bool streaming;
  bool prefetch;
  std::size_t positions;
};

/// Reads `bytes` from each of `a` and `b` that is not null, and writes as many to `out`.
using StreamLines = void (*)(const std::byte* a, const std::byte* b, std::byte* out,
                             std::size_t bytes, Style style);

}  // namespace
}  // namespace fusedops::harness
#endif

HWY_BEFORE_NAMESPACE();
namespace fusedops::harness::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <int inputs>
void stream_lines(const std::byte* a, const std::byte* b, std::byte* out, std::size_t bytes,
                  Style style) {
  const hn::ScalableTag<std::uint8_t> d;
  const auto read = [&](const std::byte* from) HWY_ATTR {
    return hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(from));
  };
  const auto move_line = [&](std::size_t start) HWY_ATTR {
    if (inputs > 0 && style.prefetch) hwy::Prefetch(a + start + 1024);
    if (inputs > 1 && style.prefetch) hwy::Prefetch(b + start + 1024);
    for (std::size_t k = 0; k < line; k += hn::Lanes(d)) {
      auto v = inputs > 0 ? read(a + start + k) : hn::Zero(d);
      if (inputs > 1) v = hn::Xor(v, read(b + start + k));
      auto* to = reinterpret_cast<std::uint8_t*>(out + start + k);
      style.streaming ? hn::Stream(v, d, to) : hn::Store(v, d, to);
    }
  };
  const std::size_t half = style.positions == 2 ? bytes / line / 2 * line : 0;
  for (std::size_t i = 0; i < half; i += line) {
    move_line(i);
    move_line(half + i);
  }
  for (std::size_t i = 2 * half; i < bytes; i += line) move_line(i);
  hwy::FlushStream();
}

StreamLines select_stream(std::size_t inputs) {
  if (inputs == 0) return stream_lines<0>;
  return inputs == 1 ? stream_lines<1> : stream_lines<2>;
}

}  // namespace
}  // namespace fusedops::harness::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fusedops::harness {
namespace {

HWY_EXPORT(select_stream);

struct Range {
  std::size_t begin, size;
};

/// One thread's whole cache lines of a buffer. The ragged ends are left out, in the roof's favour.
Range share_of(std::span<const std::byte> buffer, std::size_t thread, std::size_t threads) {
  const std::size_t head = -reinterpret_cast<std::uintptr_t>(buffer.data()) % line;
  if (head >= buffer.size()) return {0, 0};
  const std::size_t lines = (buffer.size() - head) / line;
  const std::size_t first = lines * thread / threads;
  return {head + first * line, (lines * (thread + 1) / threads - first) * line};
}

void stream_share(const Traffic& traffic, Style style, std::size_t thread, std::size_t threads) {
  // Inputs as large as the main output go through one loop with it. Of the others, one byte of each
  // line is read, which brings the whole line in.
  std::array<const std::byte*, 2> large{};
  std::size_t inputs = 0;
  for (const auto& buffer : traffic.reads) {
    if (buffer.size() == traffic.writes[0].size() && inputs < large.size()) {
      large[inputs++] = buffer.data() + share_of(traffic.writes[0], thread, threads).begin;
      continue;
    }
    const auto [begin, size] = share_of(buffer, thread, threads);
    const volatile std::byte* bytes = buffer.data() + begin;
    for (std::size_t i = 0; i < size; i += line) {
      [[maybe_unused]]
      const std::byte read = bytes[i];
    }
  }
  for (const auto& buffer : traffic.writes) {
    const auto [begin, size] = share_of(buffer, thread, threads);
    const StreamLines stream = HWY_DYNAMIC_DISPATCH(select_stream)(std::exchange(inputs, 0));
    stream(large[0], large[1], buffer.data() + begin, size, style);
  }
}

void stream(const Traffic& traffic, Style style) {
  if (style.threads == 1) return stream_share(traffic, style, 0, 1);
#pragma omp parallel num_threads(style.threads)
  stream_share(traffic, style, omp_get_thread_num(), omp_get_num_threads());
}

}  // namespace

std::size_t Traffic::bytes() const {
  std::size_t total = 0;
  for (const auto& buffer : reads) total += buffer.size();
  for (const auto& buffer : writes) total += buffer.size();
  return total;
}

std::function<void()> fastest_stream(const Traffic& traffic, int threads) {
  std::vector<std::function<void()>> loops;
  const auto add_styles = [&](int team) {
    for (const bool streaming : {false, true}) {
      for (const bool prefetch : {false, true}) {
        for (const std::size_t positions : {1, 2}) {
          loops.emplace_back([=] { stream(traffic, {team, streaming, prefetch, positions}); });
        }
      }
    }
  };
  add_styles(threads);
  if (threads > 1 && traffic.bytes() < (std::size_t{4} << 20U)) add_styles(1);

  const std::vector<std::vector<double>> seconds = time_interleaved(loops, 3);
  std::vector<double> medians(loops.size());
  std::ranges::transform(seconds, medians.begin(), median);
  return loops[std::ranges::min_element(medians) - medians.begin()];
}

double modelled_stream_us(const Traffic& traffic, Device device) {
  std::size_t read = 0;
  for (const auto& span : traffic.reads) read += span.size();
  return ascsim::streaming_us(ascend::chip_of(device).name, read, traffic.bytes() - read,
                              ascsim::Options::from_environment());
}

}  // namespace fusedops::harness
#endif
