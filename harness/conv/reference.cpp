#include <algorithm>

#include "core/shape.h"
#include "harness/sequences.h"
#include "ops/conv/conv.h"

namespace fusedops::harness {
namespace {

using namespace ops::conv;

/// The channels that one thread judges at a time.
constexpr std::int64_t part_size = 256;

class ConvJudge {
 public:
  ConvJudge(const core::Call& before, const core::Call& after) : call_(before), after_(after) {}

  void operator()(Judge& judge, const Run& run, std::int64_t part) const {
    const std::int64_t begin = part * part_size;
    const std::int64_t end = std::min(begin + part_size, row_length(call_[x].shape));
    for (std::int64_t t = 0; t < run.length; ++t) {
      const Row y = row_of(after_[out], run.first + t);
      std::vector<std::optional<Row>> inputs(taps_);
      for (std::int64_t j = 0; j < taps_; ++j) inputs[j] = input(run, t - (taps_ - 1) + j);
      for (std::int64_t c = begin; c < end; ++c) {
        judge.add(run.slot < 0 ? Comparison{dtype_, y[c], 0, 0} : compare(inputs, c, y[c]), "y",
                  run.first + t, c);
      }
    }
    if (run.slot < 0 || !call_.tensors[state]) return;
    judge.signed_zeros = true;
    for (std::int64_t s = 0, kept = call_[state].shape[1]; s < kept; ++s) {
      const Row got = row_of(after_[state], run.slot * kept + s);
      const std::optional<Row> exact = input(run, run.length - kept + s);
      for (std::int64_t c = begin; c < end; ++c) {
        judge.add({dtype_, got[c], exact ? (*exact)[c] : 0, 0}, "state", run.slot * kept + s, c);
      }
    }
    judge.signed_zeros = false;
  }

 private:
  /// Nothing stands for zeros.
  [[nodiscard]] std::optional<Row> input(const Run& run, std::int64_t t) const {
    if (t >= 0) return row_of(call_[x], run.first + t);
    if (!run.has_state || run.slot < 0) return std::nullopt;
    return row_of(call_[state], (run.slot + 1) * call_[state].shape[1] + t);
  }

  [[nodiscard]] Comparison compare(const std::vector<std::optional<Row>>& inputs, std::int64_t c,
                                   double got) const {
    double sum = call_.tensors[bias] ? row_of(call_[bias], 0)[c] : 0;
    double size = std::abs(sum);
    const Row weights = row_of(call_[weight], c);
    for (std::int64_t j = 0; const std::optional<Row>& row : inputs) {
      const double term = weights[j++] * (row ? (*row)[c] : 0);
      sum += term;
      size += std::abs(term);
    }
    const double exact = is_silu_ ? gate_factor(Gate::silu, sum).value : sum;
    const bool overflows = size > std::numeric_limits<float>::max();
    if (overflows && !std::isfinite(got)) return {dtype_, 0, 0, 0};
    return {dtype_, got, exact, ulp(dtype_, exact) + 0x1p-20 * size + 8 * least_float};
  }

  const core::Call& call_;
  const core::Call& after_;
  DType dtype_ = call_[x].dtype;
  std::int64_t taps_ = call_[weight].shape[1];
  bool is_silu_ = ops::fold_conv(call_).activation == Activation::silu;
};

Dims usual_shape(const Case& c, std::size_t slot) {
  const std::int64_t channels = c.shape().rank() > max_rank ? 1 : row_length(c.shape());
  if (slot == weight) return {channels, 4};
  if (slot == bias) return {channels};
  return per_slot(c, {c.tensors[weight].value_or(Layout{}).shape[1] - 1, channels});
}

}  // namespace

constexpr Reference conv_reference{
    [](const core::Call& before, const core::Call& after) {
      const std::int64_t parts = (row_length(before[x].shape) + part_size - 1) / part_size;
      return judge_runs(before, after, parts, ConvJudge(before, after));
    },
    [](const core::Call& /*call*/) { return 0.0; },
    [](const Case& /*c*/, std::size_t slot, Distribution& values) {
      if (slot == weight || slot == bias) values.deviation = 0.5;
    },
    usual_shape};

}  // namespace fusedops::harness
