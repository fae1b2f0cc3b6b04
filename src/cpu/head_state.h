#pragma once

// Moving some columns of one head's state between the caller's tensor and float32 scratch memory.

#include <cstdint>

#include "cpu/copy.h"
#include "cpu/kernels/rows.h"
#include "fusedops/tensor.h"

namespace fusedops::cpu {

/// Whether K is the innermost axis of `[slots, HV, K, V]`. An axis of one element has no say.
inline bool is_transposed(const TensorView& state) {
  return state.shape[2] > 1 && state.shape[3] > 1 && state.strides[2] < state.strides[3];
}

class HeadState {
 public:
  /// The rows of a transposed state that are turned at a time, to fill whole cache lines.
  static constexpr std::int64_t band_rows = 16;

  HeadState(const TensorView& state, std::int64_t slot, std::int64_t head, std::int64_t column,
            std::int64_t width);

  /// Its own memory, if kernels can work there; otherwise null.
  [[nodiscard]] Rows<float> in_place() const;
  [[nodiscard]] const void* start() const { return stored_.data; }

  /// In rows along the innermost axis, as it is stored.
  void load(Rows<float> to) const { load_band(0, rows_, to); }
  void store(Rows<float> from) const { store_band(0, rows_, from); }

  /// With a row for each element of a key. `band` is scratch memory.
  void load_by_key(Rows<float> to, Rows<float> band) const;
  void store_by_key(Rows<float> from, Rows<float> band) const;

 private:
  [[nodiscard]] Patch<void> from_row(std::int64_t row) const;
  void load_band(std::int64_t row, std::int64_t count, Rows<float> to) const;
  void store_band(std::int64_t row, std::int64_t count, Rows<float> from) const;

  DType dtype_;
  bool is_transposed_;
  Patch<void> stored_;
  std::int64_t rows_, columns_;
};

}  // namespace fusedops::cpu
