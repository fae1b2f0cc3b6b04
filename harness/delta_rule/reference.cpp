#include <algorithm>
#include <numeric>

#include "core/shape.h"
#include "harness/sequences.h"
#include "ops/delta_rule/delta_rule.h"

namespace fusedops::harness {
namespace {

using namespace ops::delta_rule;
using Vector = std::vector<double>;

/// What flushing subnormals can lose.
constexpr double flushed = 0x1p-110;

double length_of(const Vector& vector) {
  return std::sqrt(std::inner_product(vector.begin(), vector.end(), vector.begin(), 0.0));
}

/// One head of one sequence, by the recurrence.
class Head {
 public:
  Head(const core::Call& call, const Run& run, std::int64_t head) : call_(call), head_(head) {
    for (std::int64_t i = 0; run.has_state && i < keys_; ++i) {
      const Row row = row_of(call[state], (run.slot * heads_ + head) * keys_ + i);
      for (std::int64_t j = 0; j < values_; ++j) s_[i * values_ + j] = row[j];
    }
    measure();
  }

  void advance(Judge& judge, std::int64_t token, const Row& got) {
    const Vector query = key_of(q, token);
    const Vector key = key_of(k, token);
    const auto [decay, rate] = gates_of(token);
    for (double& element : s_) element *= decay;
    Vector d = read_out(key);
    const Row value = row_of(call_[v], token * heads_ + head_);
    for (std::int64_t j = 0; j < values_; ++j) d[j] = rate * (value[j] - d[j]);
    for (std::int64_t i = 0; i < keys_; ++i) {
      for (std::int64_t j = 0; j < values_; ++j) s_[i * values_ + j] += key[i] * d[j];
    }
    ++tokens_;
    measure();
    const Vector o = read_out(query);
    const double gain = std::abs(scale_) * length_of(query);
    for (std::int64_t j = 0; j < values_; ++j) {
      judge.add(compare(call_[q].dtype, got[j], scale_ * o[j], gain), "out", token * heads_ + head_,
                j);
    }
  }

  void judge_state(Judge& judge, const ConstTensorView& after, std::int64_t slot) const {
    for (std::int64_t i = 0; i < keys_; ++i) {
      const std::int64_t index = (slot * heads_ + head_) * keys_ + i;
      const Row row = row_of(after, index);
      for (std::int64_t j = 0; j < values_; ++j) {
        judge.add(compare(after.dtype, row[j], s_[i * values_ + j], 1), "state", index, j);
      }
    }
  }

 private:
  /// An infinity and a NaN stand for each other.
  [[nodiscard]] Comparison compare(DType dtype, double got, double exact, double gain) const {
    if (!std::isfinite(exact) && !std::isfinite(got)) return {dtype, 0, 0, 0};
    const double e = 0x1p-16 + 0x1p-23 * static_cast<double>(tokens_);
    return {dtype, got, exact, ulp(dtype, exact) + (e * largest_ + flushed) * gain};
  }

  [[nodiscard]] Vector key_of(Slot slot, std::int64_t token) const {
    const std::int64_t key_heads = core::broadcast_extent(call_[q].shape, 1);
    const Row row = row_of(call_[slot], token * key_heads + head_ / (heads_ / key_heads));
    Vector key(keys_);
    for (std::int64_t i = 0; i < keys_; ++i) key[i] = row[i];
    if (!std::get<bool>(call_.options[1])) return key;
    const double length = std::hypot(length_of(key), 1e-3);
    for (double& element : key) element /= length;
    return key;
  }

  [[nodiscard]] std::pair<double, double> gates_of(std::int64_t token) const {
    const double a = row_of(call_[g], token)[head_];
    const double b = row_of(call_[beta], token)[head_];
    if (!call_.tensors[a_log]) return {std::exp(a), b};
    const double x = a + row_of(call_[dt_bias], 0)[head_];
    const double softplus = x > 40 ? x : std::log1p(std::exp(x));
    return {std::exp(-std::exp(row_of(call_[a_log], 0)[head_]) * softplus), 1 / (1 + std::exp(-b))};
  }

  /// `S^T x`
  [[nodiscard]] Vector read_out(const Vector& x) const {
    Vector sums(values_);
    for (std::int64_t i = 0; i < keys_; ++i) {
      for (std::int64_t j = 0; j < values_; ++j) sums[j] += x[i] * s_[i * values_ + j];
    }
    return sums;
  }

  void measure() {
    Vector squares(values_);
    for (std::int64_t i = 0; i < keys_; ++i) {
      for (std::int64_t j = 0; j < values_; ++j) {
        squares[j] += s_[i * values_ + j] * s_[i * values_ + j];
      }
    }
    for (const double square : squares) {
      if (std::isfinite(square)) largest_ = std::max(largest_, std::sqrt(square));
    }
  }

  const core::Call& call_;
  std::int64_t head_;
  std::int64_t heads_ = core::broadcast_extent(call_[v].shape, 1);
  std::int64_t keys_ = row_length(call_[k].shape);
  std::int64_t values_ = row_length(call_[v].shape);
  double scale_ = std::isnan(std::get<float>(call_.options[0])) ? std::pow(keys_, -0.5)
                                                                : std::get<float>(call_.options[0]);
  Vector s_ = Vector(keys_ * values_);
  double largest_ = 0;  // The greatest length that a finite column has had.
  std::int64_t tokens_ = 0;
};

Verdict judge_delta_rule(const core::Call& before, const core::Call& after) {
  const std::int64_t heads = core::broadcast_extent(before[v].shape, 1);
  return judge_runs(before, after, heads, [&](Judge& judge, const Run& run, std::int64_t index) {
    std::optional<Head> head;
    if (run.slot >= 0) head.emplace(before, run, index);
    for (std::int64_t token = run.first; token < run.first + run.length; ++token) {
      const Row got = row_of(after[out], token * heads + index);
      if (head) head->advance(judge, token, got);
      for (std::int64_t j = 0; !head && j < row_length(after[out].shape); ++j) {
        judge.add({after[out].dtype, got[j], 0, 0}, "out", token * heads + index, j);
      }
    }
    if (head && after.tensors[state]) head->judge_state(judge, after[state], run.slot);
  });
}

/// Keeps to where the contract has a bound. Decays range from none to nearly all.
void adjust(const Case& c, std::size_t slot, Distribution& values) {
  const bool has_gates = c.tensors[a_log].has_value();
  if ((slot == q || slot == k) && !std::get<bool>(c.options[1])) {
    values.most = std::pow(row_length(c.shape()), -0.5);
    values.least = -values.most;
  }
  if (slot == g && !has_gates) values = {.deviation = 0.2, .most = 0};
  if (slot == beta && !has_gates) values = {.mean = 1, .deviation = 0.7, .least = 0, .most = 2};
  if (slot == a_log) values = {.mean = -2, .deviation = 2.5};
}

Dims usual_shape(const Case& c, std::size_t slot) {
  if (slot == k || slot == v) return c.shape();
  const Dims values = c.tensors[v].value_or(Layout{}).shape;
  if (values.rank() < 2 || std::max(values.rank(), c.shape().rank()) > max_rank) return {};
  const std::int64_t heads = core::broadcast_extent(values, 1);
  if (slot == g || slot == beta) return {values.begin(), values.rank() - 1};
  if (slot == state) return per_slot(c, {heads, row_length(c.shape()), row_length(values)});
  return {heads};
}

}  // namespace

constexpr Reference delta_rule_reference{
    judge_delta_rule,
    [](const core::Call& /*call*/) { return 8.0 * ops::max_head_size * ops::max_head_size; },
    adjust, usual_shape};

}  // namespace fusedops::harness
