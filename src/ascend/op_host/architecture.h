#pragma once

// What tiling must know of an architecture: what its copies can do, and what its kernels keep in
// UB.

#include <cstdint>

#include "ascend/op_host/gate/formulas.h"
#include "ascend/op_kernel/tiling_data.h"

namespace fusedops::ascend {

constexpr std::int64_t block_bytes = 32;

constexpr std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a - 1) / b + 1; }
constexpr std::int64_t round_up(std::int64_t a, std::int64_t b) { return ceil_div(a, b) * b; }

/// UB's banks repeat after this many bytes.
constexpr std::uint32_t bank_period = 512;

/// The bytes of a buffer for `count` elements. Every buffer thus starts on the first bank.
constexpr std::uint32_t buffer_for(std::int64_t count, std::int64_t element_bytes) {
  return static_cast<std::uint32_t>(round_up(count * element_bytes, bank_period));
}

/// Rough figures, in cycles, read off the timing model. They only choose among tilings that are all
/// correct, and `make bench-ascend BENCH=sweep` holds those choices to the simulator.
struct Speeds {
  /// What each core adds to a launch that is repeated. It is rounded up, since a launch that turns
  /// out cold may pay much more.
  double warm_core_start;
  double cold_core_start;
  double core_bytes;  ///< That one core copies in a cycle, in and out together.
  double l2_bytes;    ///< That L2 gives each core, if all of the chip's copy.
  double hbm_bytes;   ///< That HBM gives all.
  double tile_issue;  ///< What the scalar pipe spends on a tile, at least.
};

struct VectorWork {
  double repeat_cycles;  ///< For 64 elements.
  double tile_cycles;
};

/// The largest tile, and the size of its elements.
struct Largest {
  const Walk& walk;
  Tile tile;
  std::int64_t element_bytes;

  /// Its elements, rounded up to whole repeats of floats.
  [[nodiscard]] std::int64_t room() const { return round_up(walk.span(tile), 64); }
};

struct Architecture {
  /// Whether a copy can take every nth element of a row.
  bool reads_strided_columns;
  /// Whether the gates widen one of two interleaved bfloat16 halves where it lies.
  bool shifts_evens;
  std::int64_t max_norm_columns;
  std::int64_t max_norm_rows;
  std::int64_t max_quantised_rows;
  bool has_float8;
  /// For a 16-bit x, z and y. One is enough where inputs are widened at once, y is rounded last,
  /// and arithmetic is the limit.
  std::uint32_t narrow_norm_buffers;
  Speeds speeds;
  /// Whether rows that do not end on a block should follow one another in UB without padding.
  bool (*joins_rows)(const GateTiling& tiling, std::int64_t element_bytes);
  /// Each fills in sizes, given the strides.
  void (*size_input)(InputPlan& plan, const Largest& largest);
  /// The copies that a tile's float weights have, where all its rows share them.
  std::uint32_t (*parameter_copies)(const Tile& tile);
  void (*size_statistic)(OutputPlan& plan, const Largest& largest);
  void (*size_gate_work)(GateTiling& tiling, const GateFormula& formula, const Largest& largest);
  void (*size_norm_work)(LayerNormTiling& tiling, const Largest& largest);
  /// After `size_norm_work`, which an operator without a weight skips.
  void (*size_quant_work)(LayerNormTiling& tiling, const Largest& largest);
  VectorWork (*gate_work)(const GateTiling& tiling, const GateFormula& formula);
  VectorWork (*norm_work)(const LayerNormTiling& tiling);
};

namespace arch22 {
extern const Architecture architecture;
}
namespace arch35 {
extern const Architecture architecture;
}

inline const Architecture& architecture_of(int arch) {
  return arch == 2201 ? arch22::architecture : arch35::architecture;
}

}  // namespace fusedops::ascend
