// The CPU's kernel for norm_derivatives.py.

#include <torch/csrc/stable/library.h>

#include <array>
#include <cstdint>
#include <optional>
#include <tuple>

#include "cpu/norm_backward.h"
#include "ops/norm/norm.h"
#include "tensors.h"

namespace fusedops::python {
namespace {

constexpr std::string_view backward_name = "layer_norm_fwd's backward";

std::tuple<Tensor, Tensor, Tensor, Tensor> layer_norm_backward(
    const Tensor& dy, const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
    const std::optional<Tensor>& z, const Tensor& mean, const Tensor& rstd, std::int64_t group_size,
    bool norm_before_gate, bool is_rms_norm, StringHandle gate, double weight_offset, bool wants_dx,
    bool wants_dz) {
  // The forward call, with dy for its output.
  core::Call call = ops::norm_call(
      {}, {},
      {.group_size = group_size, .norm_before_gate = norm_before_gate, .is_rms_norm = is_rms_norm});
  require(core::choose(call, call.op->index_of("gate"), take_string(gate)));
  core::set_number(call, call.op->index_of("weight_offset"), weight_offset);
  const std::array<std::optional<Tensor>, 7> tensors{x, weight, bias, z, dy, mean, rstd};
  for (std::size_t slot = 0; slot < tensors.size(); ++slot) {
    if (const std::optional<Tensor>& tensor = tensors[slot]) read(*tensor, call, slot);
  }
  require(cpu::check_norm_backward(call));
  const DType dtype = call[ops::norm::x].dtype;
  const Dims shape = call[ops::norm::x].shape;
  const Dims row{shape[1]};

  const Place place = place_of(x);
  const Output dx = allocate(backward_name, dtype, wants_dx ? shape : Dims{0}, place);
  const Output dz = allocate(backward_name, dtype, wants_dz ? shape : Dims{0}, place);
  const Output dweight = allocate(backward_name, DType::float32, row, place);
  const Output dbias = allocate(backward_name, DType::float32, row, place);
  cpu::run_norm_backward(
      call,
      {wants_dx ? dx.view.data : nullptr, wants_dz ? dz.view.data : nullptr,
       static_cast<float*>(dweight.view.data), static_cast<float*>(dbias.view.data)},
      {.threads = torch_threads()});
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
