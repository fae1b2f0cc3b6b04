// torch.ops.fusedops.*

#include "fusedops/ops.h"

#include <torch/csrc/stable/library.h>

#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include "core/binary.h"
#include "core/layer_norm.h"
#include "on_cuda.h"
#include "tensors.h"

namespace fusedops::python {
namespace {

using core::BinaryOp;
using OptionalTensor = std::optional<Tensor>;

// Set by fusedops.simulate.
thread_local Device this_device;
thread_local LaunchReport this_report;

// Set around a call on NPU tensors.
thread_local std::optional<std::int64_t> this_npu_stream;

/// Where calls that PyTorch dispatches to the CPU run. `OnCuda` is the other such site.
struct OnHost {
  OnHost(std::string_view /*op*/, std::initializer_list<Named> /*tensors*/) {}

  static Context context() {
    if (this_npu_stream) {
      return {.device = Device::npu(), .stream = std::bit_cast<void*>(*this_npu_stream)};
    }
    std::uint32_t threads = 0;
    TORCH_ERROR_CODE_CHECK(torch_get_num_threads(&threads));
    return {.device = this_device,
            .threads = static_cast<int>(threads),
            .report = this_device.kind() == DeviceKind::sim ? &this_report : nullptr};
  }
};

/// Takes over the handle. PyTorch 2.10's own conversion to std::string leaks on every call.
template <class Value>
Value parse(StringHandle name, Status (*parser)(std::string_view, Value&)) {
  const std::unique_ptr<StringOpaque, decltype(&torch_delete_string)> owner(name,
                                                                            torch_delete_string);
  const char* text = nullptr;
  std::size_t length = 0;
  TORCH_ERROR_CODE_CHECK(torch_string_c_str(name, &text));
  TORCH_ERROR_CODE_CHECK(torch_string_length(name, &length));
  Value value{};
  require(parser({text, length}, value));
  return value;
}

void use_device(StringHandle name) { this_device = parse(name, Device::parse); }

void use_npu_stream(std::optional<std::int64_t> stream) { this_npu_stream = stream; }

std::tuple<std::int64_t, std::int64_t, std::int64_t, std::int64_t, bool> last_launch() {
  const LaunchReport& r = this_report;
  return {r.blocks, r.tile_rows, r.tile_columns, r.ub_bytes, r.packed};
}

std::tuple<double, double, double, double, double, double, double, double, std::string>
last_time() {
  const ModelledTime& t = this_report.time;
  return {t.task_us, t.launch_us, t.vec_us,           t.scalar_us, t.mte2_us,
          t.mte3_us, t.hbm_us,    t.bank_conflict_us, t.bound};
}

template <class Site, BinaryOp op, auto function>
struct Binary {
  static constexpr core::BinaryNames names = core::names_of(op);

  static Tensor allocating(const Tensor& a, const Tensor& b) {
    const ConstTensorView in_a = readable(names.op, names.a, a);
    const ConstTensorView in_b = readable(names.op, names.b, b);
    const Site site(names.op, {{names.a, &a}, {names.b, &b}});
    Dims shape;
    require(core::check_binary_inputs(op, in_a, in_b, shape));
    Output out = allocate(names.op, in_a.dtype, shape, place_of(a));
    require(function(in_a, in_b, out.view, site.context()));
    return std::move(out.tensor);
  }

  static void into(const Tensor& a, const Tensor& b, const Tensor& out) {
    // The output first: making a copy-on-write tensor writable moves its data.
    const TensorView result = writable(names.op, "out", out);
    const ConstTensorView in_a = readable(names.op, names.a, a);
    const ConstTensorView in_b = readable(names.op, names.b, b);
    const Site site(names.op, {{names.a, &a}, {names.b, &b}, {"out", &out}});
    require(function(in_a, in_b, result, site.context()));
  }
};

/// With an `Out` it writes y there and returns `(mean, rstd)`; without, it returns `(y, mean,
/// rstd)`.
template <class Site, class... Out>
auto layer_norm(const Tensor& x, const Tensor& weight, const OptionalTensor& bias,
                const OptionalTensor& z, double eps, std::int64_t group_size, bool norm_before_gate,
                bool is_rms_norm, StringHandle gate, double weight_offset, const Out&... out) {
  constexpr std::string_view op = core::layer_norm_name;
  const LayerNormOptions options{eps,
                                 group_size,
                                 norm_before_gate,
                                 is_rms_norm,
                                 parse(gate, core::parse_gate),
                                 static_cast<float>(weight_offset)};
  // The output first: making a copy-on-write tensor writable moves its data.
  const std::optional<TensorView> given{writable(op, "out", out)...};
  LayerNormInputs in{readable(op, "x", x), readable(op, "weight", weight)};
  if (bias) in.bias = readable(op, "bias", *bias);
  if (z) in.z = readable(op, "z", *z);
  const Site site(op, {{"x", &x},
                       {"weight", &weight},
                       {"bias", bias ? &*bias : nullptr},
                       {"z", z ? &*z : nullptr},
                       {"out", &out}...});

  std::int64_t size = 0;
  require(core::check_layer_norm_inputs(in, options, size));
  const Place place = place_of(x);
  Output mean = allocate(op, DType::float32, {is_rms_norm ? 0 : size}, place);
  Output rstd = allocate(op, DType::float32, {size}, place);
  TorchWorkspace workspace(op, place);
  Context context = site.context();
  context.workspace = &workspace;
  const auto run = [&](const TensorView& y) {
    require(layer_norm_fwd(in, {y, mean.view, rstd.view}, options, context));
  };
  if constexpr (sizeof...(Out) == 0) {
    Output y = allocate(op, in.x.dtype, in.x.shape, place);
    run(y.view);
    return std::tuple(std::move(y.tensor), std::move(mean.tensor), std::move(rstd.tensor));
  } else {
    run(*given);  // NOLINT(bugprone-unchecked-optional-access)
    return std::tuple(std::move(mean.tensor), std::move(rstd.tensor));
  }
}

template <class Site>
void register_kernels(auto& library) {
  using SiluMul = Binary<Site, BinaryOp::silu_mul, silu_mul>;
  using MulNoNan = Binary<Site, BinaryOp::mul_no_nan, mul_no_nan>;
  static constexpr auto& layer_norm_allocating = layer_norm<Site>;
  static constexpr auto& layer_norm_into = layer_norm<Site, Tensor>;
  library.impl("silu_mul", TORCH_BOX(&SiluMul::allocating));
  library.impl("silu_mul.out", TORCH_BOX(&SiluMul::into));
  library.impl("mul_no_nan", TORCH_BOX(&MulNoNan::allocating));
  library.impl("mul_no_nan.out", TORCH_BOX(&MulNoNan::into));
  library.impl("layer_norm_fwd", TORCH_BOX(&layer_norm_allocating));
  library.impl("layer_norm_fwd.out", TORCH_BOX(&layer_norm_into));
}

/// PyTorch's own handling of lazily negated views crashes on an overload that does not return
/// `out`.
void refuse_negated_views(StableIValue* /*stack*/, std::uint64_t /*inputs*/,
                          std::uint64_t /*outputs*/) {
  throw std::runtime_error(
      "fusedops: a call with out was given a negated view; expected plain tensors, as from "
      "resolve_neg()");
}

}  // namespace

// The `out` overloads do not return their output: torch.compile cannot functionalise a custom
// operator that returns an alias.
STABLE_TORCH_LIBRARY(fusedops, m) {
  m.def("silu_mul(Tensor x, Tensor other) -> Tensor");
  m.def("silu_mul.out(Tensor x, Tensor other, *, Tensor(a!) out) -> ()");
  m.def("mul_no_nan(Tensor x1, Tensor x2) -> Tensor");
  m.def("mul_no_nan.out(Tensor x1, Tensor x2, *, Tensor(a!) out) -> ()");
  m.def(
      "layer_norm_fwd(Tensor x, Tensor weight, Tensor? bias=None, Tensor? z=None, float eps=1e-06, "
      "int group_size=-1, bool norm_before_gate=True, bool is_rms_norm=False, *, "
      "str gate='silu', float weight_offset=0.0) -> (Tensor, Tensor, Tensor)");
  m.def(
      "layer_norm_fwd.out(Tensor x, Tensor weight, Tensor? bias=None, Tensor? z=None, "
      "float eps=1e-06, int group_size=-1, bool norm_before_gate=True, bool is_rms_norm=False, *, "
      "str gate='silu', float weight_offset=0.0, Tensor(a!) out) -> (Tensor, Tensor)");
  m.def("_use_device(str name) -> ()");
  m.def("_use_npu_stream(int? stream) -> ()");
  m.def("_last_launch() -> (int, int, int, int, bool)");
  m.def("_last_time() -> (float, float, float, float, float, float, float, float, str)");
}

STABLE_TORCH_LIBRARY_IMPL(fusedops, CompositeExplicitAutograd, m) {
  m.impl("_use_device", TORCH_BOX(&use_device));
  m.impl("_use_npu_stream", TORCH_BOX(&use_npu_stream));
  m.impl("_last_launch", TORCH_BOX(&last_launch));
  m.impl("_last_time", TORCH_BOX(&last_time));
}

STABLE_TORCH_LIBRARY_IMPL(fusedops, CPU, m) { register_kernels<OnHost>(m); }

// Also in a build without the CUDA back end, which then says so.
STABLE_TORCH_LIBRARY_IMPL(fusedops, CUDA, m) { register_kernels<OnCuda>(m); }

STABLE_TORCH_LIBRARY_IMPL(fusedops, Negative, m) {
  for (const char* name : {"silu_mul.out", "mul_no_nan.out", "layer_norm_fwd.out"}) {
    m.impl(name, refuse_negated_views);
  }
}

}  // namespace fusedops::python
