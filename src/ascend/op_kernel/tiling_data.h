#pragma once

// What the host tells the kernels. The host also sizes every UB buffer: kernels only allocate.

#include <cstdint>

// For the few functions that both sides run.
#ifdef __NPU_ARCH__
#include "kernel_operator.h"
#define FUSEDOPS_SHARED __aicore__ inline
#else
#define FUSEDOPS_SHARED inline
#endif

// NOLINTBEGIN(modernize-avoid-c-arrays): tiling data is plain.
namespace fusedops::ascend {

constexpr int max_outer_loops = 8;
constexpr int max_work_buffers = 5;
constexpr int max_gate_constants = 8;

/// `[0, extent)` in `parts` ranges that begin on multiples of `unit`, and differ by one unit at
/// most.
struct Split {
  int64_t extent;
  int64_t parts;
  int64_t size;    ///< Of a shorter part.
  int64_t longer;  ///< How many parts have one unit more. The first is one of them.
  int64_t unit;
  /// They are spread evenly, so that runs of parts are equal too: `share / 2^shift` of all are.
  int32_t share;
  int32_t shift;

  [[nodiscard]] FUSEDOPS_SHARED int64_t begin(int64_t part) const {
    const int64_t before = (part * share + (int64_t{1} << shift) - 1) >> shift;
    return part == parts ? extent : part * size + (before < longer ? before : longer) * unit;
  }
  [[nodiscard]] FUSEDOPS_SHARED int64_t length(int64_t part) const {
    return begin(part + 1) - begin(part);
  }
};

/// What is in UB at one time: part of a row, whole rows, or whole planes of rows.
struct Tile {
  int64_t column;
  int64_t row;
  int64_t plane;
  uint32_t columns;
  uint32_t rows;
  uint32_t planes;
};

/// In elements; 0 where a tensor is broadcast.
struct Strides {
  int64_t column;
  int64_t row;
  int64_t outer[max_outer_loops];
};

/// A problem's loops as columns, rows and planes, cut into tiles. Planes count through all the
/// remaining loops.
struct Walk {
  Split columns;
  Split rows;
  Split planes;
  Split tiles;  ///< Among the blocks.
  int64_t outer[max_outer_loops];
  uint32_t outer_loops;
  uint32_t pitch;        ///< From one row to the next in UB, in elements.
  uint32_t plane_pitch;  ///< From one plane to the next.
  uint32_t columns_first;

  /// Rows count fastest, so that a tensor that is the same in every row stays in UB; or columns,
  /// for one that is the same in every column.
  [[nodiscard]] FUSEDOPS_SHARED Tile tile(int64_t index) const {
    const int64_t column =
        columns_first != 0 ? index % columns.parts : index / (rows.parts * planes.parts);
    const int64_t rest =
        columns_first != 0 ? index / columns.parts : index % (rows.parts * planes.parts);
    const int64_t row = rest % rows.parts;
    const int64_t plane = rest / rows.parts;
    return {columns.begin(column),
            rows.begin(row),
            planes.begin(plane),
            static_cast<uint32_t>(columns.length(column)),
            static_cast<uint32_t>(rows.length(row)),
            static_cast<uint32_t>(planes.length(plane))};
  }

  /// For tiles that take all of a row's parts in turn.
  [[nodiscard]] FUSEDOPS_SHARED Tile chunk_of(Tile groups, int64_t chunk) const {
    groups.column = columns.begin(chunk);
    groups.columns = static_cast<uint32_t>(columns.length(chunk));
    return groups;
  }

  /// Where plane `plane` of a tile starts in a tensor.
  [[nodiscard]] FUSEDOPS_SHARED int64_t offset(const Strides& strides, const Tile& tile,
                                               uint32_t plane) const {
    int64_t sum = tile.column * strides.column + tile.row * strides.row;
    int64_t rest = tile.plane + plane;
    for (uint32_t loop = 0; loop < outer_loops; ++loop) {
      sum += rest % outer[loop] * strides.outer[loop];
      rest /= outer[loop];
    }
    return sum;
  }

  /// The elements that a tile spans in UB, with the padding between its rows.
  [[nodiscard]] FUSEDOPS_SHARED uint32_t span(const Tile& tile) const {
    return (tile.planes - 1) * plane_pitch + (tile.rows - 1) * pitch + tile.columns;
  }
};

/// Sizes are in bytes. A tensor that the call lacks has no buffers.
struct InputPlan {
  Strides strides;
  uint32_t buffers;
  uint32_t buffer_bytes;
  uint32_t plane_pitch;   ///< In those buffers, in elements.
  uint32_t spread_bytes;  ///< For the broadcast tile, if the copy cannot make it.
  uint32_t index_bytes;   ///< For offsets, if spreading it takes a gather.
  uint32_t takes_evens;   ///< For a column stride of 2: rows come in whole, and lose the rest.
  uint32_t evens_bytes;   ///< For what they keep, unless the engine takes them as they are.
  uint32_t skips_l2;
  uint32_t is_reused;  ///< Whether one tile's values may serve the next.
};

struct OutputPlan {
  Strides strides;
  uint32_t buffers;
  uint32_t buffer_bytes;
  uint32_t start;  ///< Where the copy out begins, and its pitch, in elements.
  uint32_t pitch;
  uint32_t is_stored;  ///< 0 for a statistic that the caller does not want.
};

struct GateTiling {
  Walk walk;
  InputPlan a;
  InputPlan b;
  OutputPlan y;
  uint32_t work_bytes[max_work_buffers];  ///< Their use is the architecture's own.
  uint32_t constant_count;
  float constants[max_gate_constants];  ///< Their use is the formula's own.
};

enum class GateKind : uint8_t { none, silu, sigmoid };

constexpr float int8_top = 127;
/// q = y / max(scale, least_scale)
constexpr float least_scale = 0x1p-126F;

/// For the totals by which a norm finds that it has left float32's range.
constexpr uint32_t check_bytes = 320;

/// A row of the walk is one group. A group that does not fit UB streams through it in chunks, which
/// are the parts of `walk.columns`.
struct LayerNormTiling {
  Walk walk;
  InputPlan x;
  InputPlan z;  ///< Or the residual.
  InputPlan weight;
  InputPlan bias;
  InputPlan smooth;
  OutputPlan y;
  OutputPlan sum;
  OutputPlan mean;
  OutputPlan rstd;
  OutputPlan scale;
  uint32_t parameter_bytes;  ///< For the weight as float, and as much for a bias or smooth.
  uint32_t parameter_rows;   ///< That each has there.
  uint32_t sums_bytes;
  uint32_t work_bytes[max_work_buffers];  ///< The first lies before all other buffers.
  uint32_t peak_bytes;                    ///< For what quantising keeps of each row.
  uint32_t held_bytes;                    ///< For y as float, where there is no weight.

  float width;  ///< Of a group.
  /// rstd = root_width / sqrt(sum of squares + eps). So this eps is the caller's times the width.
  /// It may overflow or underflow, but is also given as `eps_fraction * 2^eps_exponent`.
  float root_width;
  float eps;
  float eps_fraction;
  int32_t eps_exponent;
  float rstd_of_eps;    ///< That of a group with no variance.
  float least_squares;  ///< Below this sum with eps, squares that underflow may matter.
  /// A kernel holds `weight * weight_factor + weight_offset`. Both are halved for a huge offset,
  /// which could overflow in the sum.
  float weight_factor;
  float weight_offset;
  float top;  ///< Of q's type, or 0 if y is not quantised.
  GateKind gate_first;
  GateKind gate_last;
  bool has_mean;
  bool checks_weights;  ///< Whether y could overflow before a bias or a gate.
  bool has_residual;
  bool has_float_smooth;
  bool holds_rows;  ///< Whether `held_bytes` take all the chunks of a row, or only one.

  [[nodiscard]] FUSEDOPS_SHARED bool is_gated() const {
    return gate_first != GateKind::none || gate_last != GateKind::none;
  }
};

}  // namespace fusedops::ascend
// NOLINTEND(modernize-avoid-c-arrays)
