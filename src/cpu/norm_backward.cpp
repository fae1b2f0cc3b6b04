// Each thread takes a range of rows, and keeps sums of its own for the weight and the bias.

#include "cpu/norm_backward.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cstddef>
#include <new>
#include <vector>

#include "core/shape.h"
#include "cpu/kernels/norm_backward.h"
#include "cpu/threads.h"
#include "ops/norm/norm.h"

namespace fusedops::cpu {

using namespace ops::norm;

namespace {

constexpr std::int64_t grain = 8192;  // Elements that repay a thread.
/// So many rows are summed in float32, and those sums in float64.
constexpr std::int64_t run_length = 128;

hwy::AlignedFreeUniquePtr<float[]> zeros(std::int64_t count) {  // NOLINT(*-avoid-c-arrays)
  auto floats = hwy::AllocateAligned<float>(count);
  if (!floats) throw std::bad_alloc();
  std::fill_n(floats.get(), count, 0.0F);
  return floats;
}

GateOrder gate_order_of(const ops::LayerNormProblem& p) {
  if (p.z.data == nullptr) return GateOrder::none;
  return p.options.norm_before_gate ? GateOrder::last : GateOrder::first;
}

/// Null for a tensor that is left out.
const void* element(const core::MaybeTensor& view, std::int64_t row, std::int64_t column) {
  if (!view) return nullptr;
  return static_cast<const std::byte*>(view->data) +
         (row * view->strides[0] + column) * element_size(view->dtype);
}

void* advanced(void* data, std::int64_t bytes) {
  return data == nullptr ? nullptr : static_cast<std::byte*>(data) + bytes;
}

}  // namespace

Status check_norm_backward(const core::Call& call) {
  core::OutputShapes shapes;
  FUSEDOPS_TRY(core::check_inputs(call, shapes));
  bool fits = call[x].shape.rank() == 2 && !core::is_empty(call[x].shape);
  for (const Slot slot : {out, mean, rstd}) {
    fits = fits && call[slot].shape == shapes[slot - out].dims &&
           call[slot].dtype == call.type_for(slot);
  }
  for (const std::optional<ConstTensorView>& view : call.tensors) {
    fits = fits && (!view || core::broadcast_extent(view->shape, 0) < 2 ||
                    core::broadcast_stride(*view, 0) == 1);
  }
  return fits ? Status()
              : core::refuse(call.op->name, "its backward kernel cannot take these tensors");
}

void run_norm_backward(const core::Call& call, const NormGradients& gradients,
                       const Context& context) {
  const ops::LayerNormProblem p = ops::fold_norm(call);
  const DType dtype = p.dtype;
  const std::int64_t rows = p.rows;
  const std::int64_t width = p.width;
  const std::int64_t groups = p.groups;
  const std::int64_t n = groups * width;
  const std::int64_t pitch = (width + prepared_padding - 1) / prepared_padding * prepared_padding;
  const std::int64_t padded_row = groups * pitch;
  const Team team(context, rows, 1 + grain / n);
  const BackwardKernels kernels = backward_kernels(dtype);
  const NormKernels forward = norm_kernels({dtype, {}, false, false, false, false});
  const auto prepare = p.weight_dtype == dtype ? forward.prepare : forward.prepare_floats;

  const std::int64_t own_floats = 4 * padded_row + 2 * pitch;
  const auto scratch = zeros(team.workers() * own_floats);
  std::vector<double> totals(team.workers() * 2 * n);  // Each worker's dweight, and then dbias.

  team.run([&](int worker, std::int64_t begin, std::int64_t end) {
    float* const weights = scratch.get() + worker * own_floats;
    float* const biases = weights + padded_row;
    float* const sums = biases + padded_row;
    for (std::int64_t g = 0; g < groups; ++g) {
      prepare(element(call.tensors[weight], 0, g * width), width, p.options.weight_offset,
              weights + g * pitch);
      if (!call.tensors[bias]) continue;
      prepare(element(call.tensors[bias], 0, g * width), width, 0, biases + g * pitch);
    }
    BackwardGroup group{.width = width,
                        .gate_order = gate_order_of(p),
                        .gate = p.options.gate,
                        .centred = !p.options.is_rms_norm,
                        .unit = sums + 2 * padded_row,
                        .dunit = sums + 2 * padded_row + pitch};
    for (std::int64_t row = begin; row < end; ++row) {
      for (std::int64_t g = 0; g < groups; ++g) {
        const std::int64_t column = g * width;
        const std::int64_t offset = (row * n + column) * element_size(dtype);
        group.mean = group.centred ? p.mean.data[g * rows + row] : 0;
        group.rstd = p.rstd.data[g * rows + row];
        group.dy = element(call.tensors[out], row, column);
        group.x = element(call.tensors[x], row, column);
        group.z = element(call.tensors[z], row, column);
        group.weight = weights + g * pitch;
        group.bias = biases + g * pitch;
        group.dx = advanced(gradients.dx, offset);
        group.dz = advanced(gradients.dz, offset);
        group.dweight = sums + g * pitch;
        group.dbias = group.dweight + padded_row;
        kernels.differentiate(group);
      }
      if ((end - row) % run_length != 1) continue;
      for (std::int64_t g = 0; g < 2 * groups; ++g) {
        kernels.drain(sums + g * pitch, width, &totals[worker * 2 * n + g * width]);
      }
    }
  });

  for (int worker = 1; worker < team.workers(); ++worker) {
    for (std::int64_t i = 0; i < 2 * n; ++i) totals[i] += totals[worker * 2 * n + i];
  }
  std::copy_n(totals.begin(), n, gradients.dweight);
  std::copy_n(totals.begin() + n, n, gradients.dbias);
}

}  // namespace fusedops::cpu
