// The CPU's kernel for _norm_gradients.py.

#include <torch/csrc/stable/library.h>

#include <cstdint>
#include <optional>
#include <tuple>

#include "core/checks.h"
#include "core/layer_norm.h"
#include "cpu/layer_norm_backward.h"
#include "tensors.h"

namespace fusedops::python {
namespace {

constexpr std::string_view op = "layer_norm_fwd's backward";

ConstTensorView rows_of(const Tensor& tensor, DType dtype, const Dims& shape) {
  const ConstTensorView view = readable(op, "a tensor", tensor);
  const std::size_t last = shape.rank() - 1;
  if (view.dtype != dtype || view.shape != shape || (shape[last] > 1 && view.strides[last] != 1)) {
    require(core::refuse(op, "a tensor has another type, shape or last stride than it must"));
  }
  return view;
}

std::tuple<Tensor, Tensor, Tensor, Tensor> layer_norm_backward(
    const Tensor& dy, const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
    const std::optional<Tensor>& z, const Tensor& mean, const Tensor& rstd, std::int64_t group_size,
    bool norm_before_gate, bool is_rms_norm, StringHandle gate, double weight_offset, bool wants_dx,
    bool wants_dz) {
  cpu::NormBackward p{};
  p.options = {.group_size = group_size,
               .norm_before_gate = norm_before_gate,
               .is_rms_norm = is_rms_norm,
               .gate = parse(gate, core::parse_gate),
               .weight_offset = static_cast<float>(weight_offset)};
  const DType dtype = readable(op, "x", x).dtype;
  const DType weight_dtype = readable(op, "weight", weight).dtype;
  const Dims row{weight.numel()};
  const Dims shape{x.size(0), row[0]};
  p.dy = rows_of(dy, dtype, shape);
  p.in = {rows_of(x, dtype, shape), rows_of(weight, weight_dtype, row)};
  if (bias) p.in.bias = rows_of(*bias, weight_dtype, row);
  if (z) p.in.z = rows_of(*z, dtype, shape);
  std::int64_t groups = 0;
  require(core::check_layer_norm_inputs(p.in, p.options, groups));
  if (groups == 0) require(core::refuse(op, "x is empty"));
  p.mean =
      static_cast<const float*>(rows_of(mean, DType::float32, {is_rms_norm ? 0 : groups}).data);
  p.rstd = static_cast<const float*>(rows_of(rstd, DType::float32, {groups}).data);

  const Place place = place_of(x);
  const Output dx = allocate(op, dtype, wants_dx ? shape : Dims{0}, place);
  const Output dz = allocate(op, dtype, wants_dz ? shape : Dims{0}, place);
  const Output dweight = allocate(op, DType::float32, row, place);
  const Output dbias = allocate(op, DType::float32, row, place);
  p.dx = wants_dx ? dx.view.data : nullptr;
  p.dz = wants_dz ? dz.view.data : nullptr;
  p.dweight = static_cast<float*>(dweight.view.data);
  p.dbias = static_cast<float*>(dbias.view.data);
  cpu::run_layer_norm_backward(p, {.threads = torch_threads()});
  return {dx.tensor, dweight.tensor, dbias.tensor, dz.tensor};
}

}  // namespace

STABLE_TORCH_LIBRARY_FRAGMENT(fusedops, m) {
  m.def(
      "_layer_norm_bwd(Tensor dy, Tensor x, Tensor weight, Tensor? bias, Tensor? z, Tensor mean, "
      "Tensor rstd, int group_size, bool norm_before_gate, bool is_rms_norm, str gate, "
      "float weight_offset, bool wants_dx, bool wants_dz) -> (Tensor, Tensor, Tensor, Tensor)");
}

STABLE_TORCH_LIBRARY_IMPL(fusedops, CPU, m) {
  m.impl("_layer_norm_bwd", TORCH_BOX(&layer_norm_backward));
}

}  // namespace fusedops::python
