#include "harness/trial.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <new>
#include <random>
#include <stdexcept>

#include "core/binary.h"
#include "core/layer_norm.h"
#include "core/shape.h"
#include "harness/elements.h"

namespace fusedops::harness {
namespace {

constexpr std::align_val_t buffer_alignment{64};
constexpr std::int64_t output_margin = 80;  // Elements: more than the widest block.

struct Distribution {
  double mean = 0;
  double deviation = 2;
  double zeros = 0;
  bool extreme = false;
  bool finite = false;
  bool every = false;
};

double extreme_value(DType dtype, std::mt19937_64& random) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::array specials{0.0, infinity, std::nan(""), ulp(dtype, 0), 1.0, 87.0, 88.5, 104.0};
  const std::uint64_t bits = random();
  if (random() % 2 == 0) return read_element(&bits, dtype, 0);
  return specials[bits % specials.size()] * (random() % 2 == 0 ? 1 : -1);
}

void count_through(void* data, DType dtype, std::int64_t count) {
  const std::int64_t size = element_size(dtype);
  const std::uint64_t step = size == 2 ? 1 : UINT32_MAX / std::max<std::int64_t>(count, 1) | 1U;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::uint64_t bits = i * step;
    std::memcpy(static_cast<std::byte*>(data) + i * size, &bits, size);
  }
}

/// Draws a pool of values, and fills a longer buffer with random picks from it, which is far
/// faster.
void fill(void* data, DType dtype, std::int64_t count, Distribution from, std::uint64_t seed) {
  if (from.every) return count_through(data, dtype, count);
  constexpr std::int64_t pool = 1 << 16;
  std::mt19937_64 random(seed);
  std::normal_distribution<double> normal(from.mean, from.deviation);
  std::bernoulli_distribution is_zero(from.zeros);
  for (std::int64_t i = 0; i < std::min(count, pool); ++i) {
    const double value = is_zero(random) ? 0 : normal(random);
    const bool extreme = from.extreme && random() % 2 == 0;
    const double drawn = extreme ? extreme_value(dtype, random) : value;
    write_element(data, dtype, i, from.finite && !std::isfinite(drawn) ? value : drawn);
  }
  const auto pick = [&](auto* elements) {
    std::uint64_t bits = 0;
    for (std::int64_t i = pool; i < count; ++i, bits /= pool) {
      if (i % 4 == 0) bits = random();
      elements[i] = elements[bits % pool];
    }
  };
  dtype == DType::float32 ? pick(static_cast<std::uint32_t*>(data))
                          : pick(static_cast<std::uint16_t*>(data));
}

TensorView view_of(const Layout& layout, DType dtype, void* buffer) {
  const bool dense = layout.strides.rank() == 0;
  return {static_cast<std::byte*>(buffer) + layout.offset * element_size(dtype), dtype,
          layout.shape, dense ? contiguous_strides(layout.shape) : layout.strides};
}

/// A view for the checks that come before any memory is allocated.
TensorView placeholder(const Layout& layout, DType dtype) {
  static float memory = 0;
  return view_of({layout.shape, layout.strides}, dtype, &memory);
}

/// The elements that a buffer needs to hold the layout.
std::int64_t reach(const Layout& layout, DType dtype) {
  if (core::is_empty(layout.shape)) return layout.offset;
  const std::optional<std::int64_t> span = core::byte_span(placeholder(layout, dtype));
  if (!span) throw std::bad_alloc();
  return layout.offset + *span / element_size(dtype);
}

const ConstTensorView& second_input(const LayerNormInputs& in) {
  if (!in.z) throw std::invalid_argument("an elementwise case needs two inputs");
  return *in.z;
}

/// The tensors that follow from a case's inputs.
struct Plan {
  Layout y;
  Layout weights;
  DType weight_dtype;
  Layout stats;
};

Plan plan_for(const Case& c) {
  const DType weight_dtype = c.norm.float32_weight ? DType::float32 : c.dtype;
  const Layout weights{{row_length(c.a.shape.rank() <= max_rank ? c.a.shape : Dims{})},
                       {c.norm.weight_stride}};
  LayerNormInputs in{placeholder(c.a, c.dtype), placeholder(weights, weight_dtype)};
  if (c.b) in.z = placeholder(*c.b, c.dtype);
  Dims shape = c.a.shape;
  std::int64_t stats_size = 0;
  if (c.op == Op::layer_norm_fwd) {
    require(core::check_layer_norm_inputs(in, c.norm.options, stats_size));
  } else {
    const auto op = c.op == Op::silu_mul ? core::BinaryOp::silu_mul : core::BinaryOp::mul_no_nan;
    require(core::check_binary_inputs(op, in.x, second_input(in), shape));
  }
  return {
      c.out.value_or(Layout{shape}), weights, weight_dtype, {{stats_size}, {c.norm.stats_stride}}};
}

void copy_elements(const TensorView& from, const TensorView& to) {
  const std::int64_t size = element_size(from.dtype);
  for (std::int64_t index = 0, rows = row_count(from.shape); index < rows; ++index) {
    const Row row(from, from.shape, index);
    for (std::int64_t i = 0, n = row_length(from.shape); i < n; ++i) {
      const std::int64_t offset = row.offset(i) * size;
      std::copy_n(static_cast<const std::byte*>(from.data) + offset, size,
                  static_cast<std::byte*>(to.data) + offset);
    }
  }
}

std::size_t bytes_of(const ConstTensorView& view) {
  return core::element_count(view.shape).value_or(0) * element_size(view.dtype);
}

}  // namespace

void require(const Status& status) {
  if (!status.ok()) throw std::invalid_argument(status.message());
}

void Trial::Free::operator()(std::byte* bytes) const { operator delete(bytes, buffer_alignment); }

void* Trial::allocate(DType dtype, std::int64_t count) {
  const std::size_t size = count * element_size(dtype);
  buffers_.push_back({{static_cast<std::byte*>(operator new(size, buffer_alignment)), {}}, size});
  return buffers_.back().bytes.get();
}

double Trial::bytes_needed(const Case& c) {
  const Plan plan = plan_for(c);
  const auto bytes = [](const Layout& layout, DType dtype) {
    return static_cast<double>(reach(layout, dtype) * element_size(dtype));
  };
  double data = bytes(c.a, c.dtype) + (c.b ? bytes(*c.b, c.dtype) : 0) + bytes(plan.y, c.dtype);
  double reference = 0;
  if (c.op == Op::layer_norm_fwd) {
    data += (c.norm.bias ? 2 : 1) * bytes(plan.weights, plan.weight_dtype) +
            (c.norm.options.is_rms_norm ? 1 : 2) * bytes(plan.stats, DType::float32);
    // Each thread of the reference holds a group, at three doubles for an element.
    const std::int64_t width =
        c.norm.options.group_size > 0 ? c.norm.options.group_size : row_length(c.a.shape);
    const auto threads = std::min<std::int64_t>(omp_get_max_threads(), row_count(c.a.shape));
    reference = 3.0 * sizeof(double) * static_cast<double>(width * threads);
  }
  return 2 * data + reference;  // `judge` keeps a copy.
}

Trial::Trial(Case description, std::uint64_t seed) : case_(std::move(description)) {
  const Case& c = case_;
  const bool is_norm = c.op == Op::layer_norm_fwd;
  const auto [y, weights, weight_dtype, stats] = plan_for(c);
  auto& [in, out] = tensors_;

  const auto filled = [&](DType dtype, std::int64_t count, Distribution from) {
    void* data = allocate(dtype, count);
    fill(data, dtype, count, from, seed * 16 + buffers_.size());
    return data;
  };
  const bool every = c.values == Values::every;
  // A small x would make its product with a tiny gate subnormal, where the contract promises less.
  const bool is_shifted = c.values == Values::shifted || (every && is_norm);
  const Distribution first{.mean = is_shifted ? 100.0 : 0.0,
                           .extreme = c.values == Values::extreme || c.values == Values::finite,
                           .finite = c.values == Values::finite,
                           .every = every && c.op == Op::silu_mul};
  const Distribution second{.zeros = c.op == Op::mul_no_nan ? 0.25 : 0,
                            .extreme = first.extreme,
                            .finite = first.finite,
                            .every = every && !first.every};
  std::int64_t shared_size = 0;
  for (const Layout& layout : {c.a, c.b.value_or(Layout{}), y}) {
    if (layout.shared) shared_size = std::max(shared_size, reach(layout, c.dtype) + output_margin);
  }
  void* shared = filled(c.dtype, shared_size, first);
  const auto make = [&](const Layout& layout, DType dtype, Distribution from, std::int64_t margin) {
    return view_of(layout, dtype,
                   layout.shared ? shared : filled(dtype, reach(layout, dtype) + margin, from));
  };

  in.x = make(c.a, c.dtype, first, 0);
  if (c.b) in.z = make(*c.b, c.dtype, second, 0);
  out.y = make(y, c.dtype, {}, output_margin);
  if (!is_norm) return;
  in.weight = make(weights, weight_dtype, {.mean = 1, .deviation = 0.5}, 0);
  if (c.norm.bias) in.bias = make(weights, weight_dtype, {.deviation = 0.5}, 0);
  if (!c.norm.options.is_rms_norm) out.mean = make(stats, DType::float32, {}, output_margin);
  out.rstd = make(stats, DType::float32, {}, output_margin);
}

Status Trial::run(const Context& context) const { return run(tensors_, context); }

Status Trial::run(const Tensors& tensors, const Context& context) const {
  const auto& [in, out] = tensors;
  if (case_.op == Op::layer_norm_fwd) return layer_norm_fwd(in, out, case_.norm.options, context);
  const auto op = case_.op == Op::silu_mul ? silu_mul : mul_no_nan;
  return op(in.x, second_input(in), out.y, context);
}

std::vector<std::span<std::byte>> Trial::memory() const {
  std::vector<std::span<std::byte>> spans;
  for (const auto& [bytes, size] : buffers_) {
    if (size != 0) spans.emplace_back(bytes.get(), size);
  }
  return spans;
}

Verdict Trial::run_and_judge(const Context& context) const {
  return judge([&] { require(run(context)); });
}

Verdict Trial::judge(const std::function<void()>& call) const {
  std::vector<std::vector<std::byte>> copies;
  copies.reserve(buffers_.size());
  for (const auto& [bytes, size] : buffers_) copies.emplace_back(bytes.get(), bytes.get() + size);
  const auto in_copy = [&](auto view) {
    for (std::size_t i = 0; i < buffers_.size(); ++i) {
      const std::size_t offset = reinterpret_cast<std::uintptr_t>(view.data) -
                                 reinterpret_cast<std::uintptr_t>(buffers_[i].bytes.get());
      if (offset < buffers_[i].size) {
        view.data = copies[i].data() + offset;
        break;
      }
    }
    return view;
  };

  call();

  Tensors before = tensors_;
  before.in.x = in_copy(before.in.x);
  if (before.in.z) before.in.z = in_copy(*before.in.z);
  const auto& [in, out] = before;
  const auto judge_binary = case_.op == Op::silu_mul ? judge_silu_mul : judge_mul_no_nan;
  Verdict verdict = case_.op == Op::layer_norm_fwd ? judge_layer_norm(in, out, case_.norm.options)
                                                   : judge_binary(in.x, second_input(in), out.y);

  for (const std::optional<TensorView>& output : {std::optional(out.y), out.mean, out.rstd}) {
    if (output) copy_elements(*output, in_copy(*output));
  }
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    if (!copies[i].empty() &&
        std::memcmp(copies[i].data(), buffers_[i].bytes.get(), copies[i].size()) != 0) {
      verdict.failure = "a byte outside the output has changed";
    }
  }
  return verdict;
}

Traffic Trial::traffic() const {
  const auto& [in, out] = tensors_;
  Traffic traffic;
  const auto read = [&](const void* data, std::size_t size) {
    traffic.reads.emplace_back(static_cast<const std::byte*>(data), size);
  };
  read(in.x.data, bytes_of(in.x));
  // Two inputs that share a buffer cover it together, so its second half stands for the second.
  const auto* after_x = static_cast<const std::byte*>(in.x.data) + bytes_of(in.x);
  if (in.z) read(case_.a.shared ? after_x : in.z->data, bytes_of(*in.z));
  if (case_.op == Op::layer_norm_fwd) read(in.weight.data, bytes_of(in.weight));
  if (in.bias) read(in.bias->data, bytes_of(*in.bias));
  for (const std::optional<TensorView>& output : {std::optional(out.y), out.mean, out.rstd}) {
    if (output) {
      traffic.writes.emplace_back(static_cast<std::byte*>(output->data), bytes_of(*output));
    }
  }
  return traffic;
}

}  // namespace fusedops::harness
