#pragma once

// The pipeline of the norms, for every width and option. It makes up to three passes over a
// group's chunks: for the mean, for the variance about it, and for the output, which takes two if
// it is quantised. Groups that fit UB are one chunk, so they are fetched once, many to a tile. The
// sum with a residual goes out with y, so every pass finds the inputs whole even in place.
//
// Two things can take float32 out of its range, and each has a slow path that changes no bit of a
// result that did not need it. A tile whose statistics do so stores no y, and `rescue` does its
// groups again on a scaled input. A weight of 2^64 or more can make y overflow before its bias or
// gate, and a core that finds one writes all its outputs guarded.

#include <type_traits>

#include "../common/signal.h"
#include "quantiser.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

/// Only the first has a mean, a bias or a gate, and only the others a residual.
enum class NormKind : uint8_t { gated, added, quantised };

template <NormKind kind, class T>
using StreamsOf = NormStreams<T, std::conditional_t<kind == NormKind::quantised, int8_t, T>>;

template <NormKind kind, class T, class W>
class LayerNorm {
  static constexpr bool quantises = kind == NormKind::quantised;

 public:
  __aicore__ LayerNorm(TPipe& pipe, const NormTensors& tensors, const LayerNormTiling& tiling,
                       StreamsOf<kind, T>& streams)
      : tiling_(tiling),
        walk_(tiling.walk),
        x_(streams.x),
        z_(streams.z),
        weight_(pipe, tensors.weight, tiling, tiling.weight, tiling.weight_factor,
                tiling.weight_offset),
        bias_(pipe, tensors.bias, tiling, tiling.bias, 1.0F, 0.0F),
        y_(streams.y),
        sum_(pipe, tensors.sum, walk_, tiling.sum),
        mean_(pipe, tensors.mean, walk_, tiling.mean),
        rstd_(pipe, tensors.rstd, walk_, tiling.rstd),
        sums_(scratch<float>(pipe, tiling.sums_bytes)),
        engine_(pipe, tiling, streams.first_work),
        quantiser_(pipe, tensors, tiling, streams),
        checks_(scratch<float>(pipe, check_bytes)),
        measured_(pipe),
        written_(pipe),
        is_in_place_(tensors.y == tensors.x || tensors.y == tensors.z ||
                     tensors.y == tensors.weight || tensors.y == tensors.bias),
        is_guarded_(tiling.weight_factor != 1) {}

  __aicore__ void run() {
    normalize_all();
    if (!is_in_place_) weigh();  // While the last y is copied out.
    if (!is_in_place_ && has_heavy_weight()) {
      is_guarded_ = true;
      PipeBarrier<PIPE_MTE3>();  // The second results must land after the first.
      normalize_all();
    }
    x_.release();
    z_.release();
    weight_.release();
    bias_.release();
    measured_.release();
    written_.release();
    engine_.release();
    quantiser_.release();
  }

 private:
  using Statistic = LocalTensor<float>;

  struct Statistics {
    Statistic mean;
    Statistic rstd;
  };

  /// Where in `checks_` the vector unit leaves its totals.
  enum Check : uint8_t { of_weights = 0, of_new_weights = 8, of_range = 16 };

  __aicore__ void normalize_all() {
    const int64_t end = walk_.tiles.begin(GetBlockIdx() + 1);
    int64_t index = walk_.tiles.begin(GetBlockIdx());
    for (Tile next = walk_.tile(index); index < end; ++index) {
      const Tile groups = next;
      if (index + 1 < end) next = walk_.tile(index + 1);
      if (normalize(groups, index + 1 < end ? &next : nullptr)) continue;
      PipeBarrier<PIPE_MTE3>();  // The right statistics must land after those.
      Tile group = groups;
      for (group.rows = 1; group.row < groups.row + groups.rows; ++group.row) rescue(group);
    }
  }

  /// Returns false, and has stored no y, if a group's statistics may have left float32's range.
  __aicore__ bool normalize(const Tile& groups, const Tile* next) {
    begin(groups, Scale());
    request_ahead(groups, next);
    const Statistics statistics = allocate();
    const Statistic squares = measure(groups, statistics.mean);
    engine_.finish_rstd(statistics.rstd, squares, tiling_.eps, checks_[of_range]);
    measured_.set();
    // Cores take turns to write their few bytes of a line, so these go while y is computed.
    send(statistics, groups);
    const bool has_range = write(groups, statistics, /*is_rescue=*/false, next);
    release_statistics();
    return has_range;
  }

  /// The last pass. Unless it is a rescue, it stores nothing for statistics that are out of range.
  __aicore__ bool write(const Tile& groups, const Statistics& statistics, bool is_rescue,
                        const Tile* next) {
    LocalTensor<float> floats;
    for (int64_t chunk = 0; chunk < chunks(); ++chunk) {
      const Tile tile = fetch(groups, chunk);
      if constexpr (quantises) {
        floats = compute_floats(tile, statistics, is_rescue);
      } else {
        compute_y(tile, statistics, is_rescue || is_guarded_);
      }
      if (chunk == 0 && !is_rescue && !is_in_range(groups, next)) {
        y_.release();
        sum_.release();
        return false;
      }
      if (!quantises || chunks() == 1) sum_.store(tile);
      if constexpr (quantises) {
        quantiser_.measure(floats, tile);
      } else {
        y_.store(tile);
      }
    }
    if constexpr (quantises) {
      quantiser_.store_scales(groups);
      if (chunks() == 1) quantiser_.store(floats, groups);
      for (int64_t chunk = 0; chunks() > 1 && chunk < chunks(); ++chunk) {
        const Tile tile = fetch(groups, chunk);
        quantiser_.store(compute_floats(tile, statistics, is_rescue), tile);
        sum_.store(tile);
      }
    }
    return true;
  }

  /// The engine may make the scalar pipe wait, so this first asks for all that has room by now.
  __aicore__ void request_ahead(const Tile& groups, const Tile* next) {
    if (chunks() > 1) return;
    if (tiling_.gate_last != GateKind::none) z_.request(groups);
    weight_.request(groups);
    bias_.request(groups);
    if (!(copies_inputs<T> || tiling_.has_residual) || next == nullptr) return;
    if (tiling_.gate_first != GateKind::none) z_.request(*next);
    x_.request(*next);
    if (tiling_.has_residual) z_.request(*next);
  }

  /// No pipe idles while the scalar one waits: the vector unit has y to compute, and the next
  /// inputs are asked for first.
  __aicore__ bool is_in_range(const Tile& groups, const Tile* next) {
    if (chunks() > 1 || next != nullptr) {
      const Tile following = chunks() > 1 ? walk_.chunk_of(groups, 1) : *next;
      x_.request(following);
      if (z_.exists()) z_.request(following);
    }
    measured_.wait();
    return engine_.is_in_range(checks_[of_range]);
  }

  /// Normalises one group of u * 2^-shift, for the first shift that keeps its sums in range.
  __aicore__ void rescue(const Tile& group) {
    const Statistics statistics = allocate();
    int32_t shift = 0;
    Sums sums = measure_scaled(group, statistics, shift);
    // x is below 2^128, and x * silu(z) below 2^256. A sum that is still not finite has an input
    // that is not.
    const int32_t deepest = tiling_.gate_first == GateKind::silu ? 224 : 96;
    while (!(sums.squares < most_squares) && shift < deepest) {
      sums = measure_scaled(group, statistics, shift += 32);
    }
    // About a mean of 1 or more, only equal values have so small a variance.
    while (is_tiny(sums, shift) && -128 < shift && shift <= 0 && -1 < sums.mean && sums.mean < 1) {
      sums = measure_scaled(group, statistics, shift -= 64);
    }
    // The mean is taken here, since the shift that a huge eps needs may flush every input.
    const float mean = times_two_to(sums.mean, shift);
    if (sums.squares < most_squares && !(eps_at(shift) < most_squares)) {
      while (!(eps_at(shift) < most_squares)) shift += 32;
      sums = measure_scaled(group, statistics, shift);
    }

    // Equal values have no deviation, and then any rstd serves for y that is finite when eps's is.
    const bool are_equal = is_tiny(sums, shift);
    const float eps = are_equal ? tiling_.eps_fraction : eps_at(shift);
    engine_.finish_rstd(statistics.rstd, sums.tensor, eps, checks_[of_range]);
    const float rstd =
        are_equal ? tiling_.rstd_of_eps : times_two_to(read(statistics.rstd), -shift);
    write(group, statistics, /*is_rescue=*/true, nullptr);
    if (tiling_.has_mean) engine_.set(statistics.mean, mean);
    engine_.set(statistics.rstd, rstd);
    send(statistics, group);
    release_statistics();
  }

  /// Of one group.
  struct Sums {
    Statistic tensor;
    float squares;
    float mean;
  };

  __aicore__ Sums measure_scaled(const Tile& group, const Statistics& statistics, int32_t shift) {
    begin(group, scale_down_by(shift));
    const Statistic squares = measure(group, statistics.mean);
    return {squares, read(squares), tiling_.has_mean ? read(statistics.mean) : 0};
  }

  [[nodiscard]] __aicore__ float eps_at(int32_t shift) const {
    if (shift == 0) return tiling_.eps;
    return times_two_to(tiling_.eps_fraction, tiling_.eps_exponent - 2 * shift);
  }

  [[nodiscard]] __aicore__ bool is_tiny(const Sums& sums, int32_t shift) const {
    return sums.squares + eps_at(shift) < tiling_.least_squares;
  }

  __aicore__ void begin(const Tile& groups, const Scale& scale) {
    scale_ = scale;
    fetched_ = -1;
    fetch(groups, 0);
  }

  /// The first two passes. Fills in `mean`, and returns the sums of the squares about it.
  __aicore__ Statistic measure(const Tile& groups, const Statistic& mean) {
    if (tiling_.has_mean) {
      for (int64_t chunk = 0; chunk < chunks(); ++chunk) {
        fetch(groups, chunk);
        engine_.sum(sums_.slot(chunk));
        sums_.carry(chunk);
      }
      engine_.finish_mean(mean, sums_.total(chunks()));
    }
    for (int64_t chunk = 0; chunk < chunks(); ++chunk) {
      fetch(groups, chunk);
      engine_.sum_squares(sums_.slot(chunk), mean);
      sums_.carry(chunk);
    }
    return sums_.total(chunks());
  }

  __aicore__ void compute_y(const Tile& tile, const Statistics& statistics, bool is_guarded) {
    if (tiling_.gate_last != GateKind::none) z_.load(tile);
    if (tiling_.checks_weights && !is_in_place_ && !weight_.holds(tile)) weigh();
    const FloatRows* weight = weight_.load(tile);
    const FloatRows* bias = bias_.load(tile);
    // In place there can be no second run, so the weights must be known before the first.
    if (is_in_place_ && !is_guarded && weigh()) is_guarded = is_guarded_ = has_heavy_weight();
    engine_.template write<kind == NormKind::gated>(y_, statistics.mean, statistics.rstd, *weight,
                                                    bias, z_, is_guarded);
    if (tiling_.gate_last != GateKind::none) z_.finish_tile();
  }

  /// y times smooth, for the quantiser.
  __aicore__ LocalTensor<float> compute_floats(const Tile& tile, const Statistics& statistics,
                                               bool is_rescue) {
    const LocalTensor<float> y = engine_.write_floats(
        statistics.rstd, *weight_.load(tile), is_rescue || is_guarded_, quantiser_.blocks());
    quantiser_.smooth(y, tile);
    return y;
  }

  /// Adds the squares of the loaded weights to their total, if they matter and are new. Returns
  /// whether it did.
  __aicore__ bool weigh() {
    if (!tiling_.checks_weights || is_guarded_ || !weight_.see()) return false;
    const Statistic total = checks_[has_weighed_ ? of_new_weights : of_weights];
    engine_.sum_all_squares(total, weight_.values(), weight_.loaded(), sums_.slot(0));
    if (has_weighed_) add_one(checks_[of_weights], total);
    has_weighed_ = true;
    return true;
  }

  /// The square of 2^64 overflows.
  [[nodiscard]] __aicore__ bool has_heavy_weight() const {
    return has_weighed_ && !(read(checks_[of_weights]) < 0x1p127F);
  }

  /// The first value, once the vector unit has done all that it was given.
  [[nodiscard]] __aicore__ float read(const Statistic& values) const {
    written_.set();
    written_.wait();
    return values.GetValue(0);
  }

  __aicore__ Statistics allocate() {
    return {tiling_.has_mean ? mean_.tensor() : Statistic(), rstd_.tensor()};
  }

  __aicore__ void send(const Statistics& statistics, Tile groups) {
    groups.columns = 1;
    if (tiling_.has_mean) {
      arrange(statistics.mean, tiling_.mean, groups.rows);
      mean_.send(groups);
    }
    arrange(statistics.rstd, tiling_.rstd, groups.rows);
    rstd_.send(groups);
  }

  __aicore__ void release_statistics() {
    mean_.release();
    rstd_.release();
  }

  [[nodiscard]] __aicore__ int64_t chunks() const { return walk_.columns.parts; }

  /// Gives the engine one chunk of the norm's input, unless it has that one.
  __aicore__ Tile fetch(const Tile& groups, int64_t chunk) {
    const Tile tile = walk_.chunk_of(groups, chunk);
    if (chunk != fetched_) {
      if (tiling_.gate_first != GateKind::none) {
        z_.load(tile);
        engine_.take_gate(tile, z_);
      }
      x_.load(tile);
      if (tiling_.has_residual) {
        z_.load(tile);
        engine_.add(sum_.tensor(), x_.values(), z_.values(), walk_.span(tile));
        x_.finish_tile();
        z_.finish_tile();
        engine_.take(tile, sum_.tensor(), scale_);
      } else {
        engine_.take(tile, x_.values(), scale_);
        if (copies_inputs<T>) x_.finish_tile();
      }
      if (tiling_.gate_first != GateKind::none) z_.finish_tile();
      fetched_ = chunk;
    }
    return tile;
  }

  const LayerNormTiling& tiling_;
  const Walk& walk_;
  Input<T>& x_;
  Input<T>& z_;
  Parameter<W> weight_;
  Parameter<W> bias_;
  decltype(StreamsOf<kind, T>::y)& y_;
  Output<T> sum_;
  Output<float> mean_;
  Output<float> rstd_;
  ChunkSums sums_;
  NormEngine<T> engine_;
  std::conditional_t<quantises, Quantiser<T>, NoQuantiser> quantiser_;
  LocalTensor<float> checks_;
  VectorSignal measured_;
  VectorSignal written_;
  bool is_in_place_;
  bool is_guarded_;
  bool has_weighed_ = false;
  Scale scale_;
  int64_t fetched_ = -1;
};

template <NormKind kind, class T, class W>
__aicore__ inline void run_norm(const NormTensors& tensors, const LayerNormTiling& tiling) {
  TPipe pipe;
  StreamsOf<kind, T> streams(pipe, tensors, tiling);
  LayerNorm<kind, T, W>(pipe, tensors, tiling, streams).run();
}

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
