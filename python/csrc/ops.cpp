// torch.ops.fusedops.*

#include "fusedops/ops.h"

#include <torch/csrc/stable/library.h>

#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "core/binary.h"
#include "core/layer_norm.h"
#include "on_cuda.h"
#include "on_host.h"
#include "tensors.h"

namespace fusedops::python {
namespace {

using core::BinaryOp;
using OptionalTensor = std::optional<Tensor>;

/// Memory from PyTorch's allocator, which reuses it in the order of its stream, so this may end
/// before the kernel.
class TorchWorkspace final : public Workspace {
 public:
  TorchWorkspace(std::string_view op, Place place) : op_(op), place_(place) {}

  void* allocate(std::size_t bytes) override {
    const Dims floats{static_cast<std::int64_t>(bytes / sizeof(float) + 1)};
    buffers_.push_back(python::allocate(op_, DType::float32, floats, place_));
    finish_allocating();
    return buffers_.back().view.data;
  }

 private:
  std::string_view op_;
  Place place_;
  std::vector<Output> buffers_;
};

/// Calls `operation(context)`. If Ctrl-C ends that, `out` is put back as it was, and Python raises.
void run(std::string_view op, Context context, Place place, const auto& operation,
         const auto&... out) {
  TorchWorkspace workspace(op, place);
  context.workspace = &workspace;
  std::optional<Tensor> before;
  if (context.cancelled != nullptr) ((before = copy_of(out)), ...);
  const Status status = operation(context);
  if (status.code() != StatusCode::cancelled) return require(status);
  if (before) (assign(out, *before), ...);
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
    compute(in_a, in_b, out.view, site, place_of(a));
    return std::move(out.tensor);
  }

  static void into(const Tensor& a, const Tensor& b, const Tensor& out) {
    // The output first: making a copy-on-write tensor writable moves its data.
    const TensorView result = writable(names.op, "out", out);
    const ConstTensorView in_a = readable(names.op, names.a, a);
    const ConstTensorView in_b = readable(names.op, names.b, b);
    const Site site(names.op, {{names.a, &a}, {names.b, &b}, {"out", &out}});
    compute(in_a, in_b, result, site, place_of(a), out);
  }

  static void compute(const ConstTensorView& a, const ConstTensorView& b, const TensorView& result,
                      const Site& site, Place place, const auto&... out) {
    const auto operation = [&](const Context& context) { return function(a, b, result, context); };
    run(names.op, site.context(), place, operation, out...);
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
  const auto compute = [&](const TensorView& y) {
    const auto operation = [&](const Context& context) {
      return layer_norm_fwd(in, {y, mean.view, rstd.view}, options, context);
    };
    run(op, site.context(), place, operation, out...);
  };
  if constexpr (sizeof...(Out) == 0) {
    Output y = allocate(op, in.x.dtype, in.x.shape, place);
    compute(y.view);
    return std::tuple(std::move(y.tensor), std::move(mean.tensor), std::move(rstd.tensor));
  } else {
    compute(*given);  // NOLINT(bugprone-unchecked-optional-access)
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
}

STABLE_TORCH_LIBRARY_IMPL(fusedops, CPU, m) { register_kernels<OnHost>(m); }

// Also in a build without the CUDA back end, which then says so.
STABLE_TORCH_LIBRARY_IMPL(fusedops, CUDA, m) { register_kernels<OnCuda>(m); }

}  // namespace fusedops::python
