#pragma once

// The norm's slow path, for what takes float out of its range. It reads the inputs again and
// computes in double, where no step can overflow.
//
// A kernel holds as many registers as its hungriest path needs, and each costs it threads. So this
// one goes an element at a time, and finds the group's place in memory anew for each.

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "cuda/kernels/norm_formula.cuh"

namespace fusedops::cuda {

template <class T, Gating gating>
class Rescue {
 public:
  __device__ explicit Rescue(const NormArgs& args) : args_(args) {}

  [[nodiscard]] __device__ Group<T, Layout::any> group() const {
    return {args_, unknown(number_of_team())};
  }

  /// A packet's part of a sum of `find_statistics`.
  template <class Index, class Term>
  [[nodiscard]] __device__ auto terms(Index packet, Term term) const {
    decltype(term({}, 0)) sums{};
    for_each_column(packet, [&](Index column) {
      const auto terms = term({read_item<gating, double>(args_, group(), {column, 1}).u()[0]}, 1);
      for (int i = 0; i < sums.size; ++i) sums[i] += terms[i];
    });
    return sums;
  }

  /// If the statistics `are_floats`, an element that does not overflow gets the fast path's bits.
  template <class Index>
  __device__ void write(Index packet, Statistics<double> statistics, bool are_floats) const {
    for_each_column(packet, [&](Index column) {
      if (are_floats && write_as<float>(column, statistics)) return;
      static_cast<void>(write_as<double>(column, statistics));
    });
  }

 private:
  template <class Index, class Visit>
  __device__ void for_each_column(Index packet, Visit visit) const {
    Index column = packet * packet_size<T>;
#pragma unroll 1
    while (column < args_.width) {
      visit(column);
      if (++column % packet_size<T> == 0) break;
    }
  }

  /// Returns false, and stores nothing, if float overflows before the gate.
  template <class Real>
  [[nodiscard]] __device__ bool write_as(std::int64_t column, Statistics<double> statistics) const {
    const Slot slot{column, 1};
    auto item = read_item<gating, Real>(args_, group(), slot);
    item.load_parameters(args_, group(), slot);
    const Real ungated = item.ungated_y(
        args_, {static_cast<Real>(statistics.mean), static_cast<Real>(statistics.rstd)})[0];
    if (std::is_same_v<Real, float> && gating == Gating::last && !std::isfinite(ungated)) {
      return false;
    }
    group().store_y(slot, item.y(args_, {ungated}));
    item.store_sum(group(), slot);
    return true;
  }

  const NormArgs& args_;
};

}  // namespace fusedops::cuda
