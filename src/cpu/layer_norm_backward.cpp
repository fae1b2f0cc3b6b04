// Each thread takes a range of rows, and keeps sums of its own for the weight and the bias.

#include "cpu/layer_norm_backward.h"

#include <hwy/aligned_allocator.h>

#include <algorithm>
#include <cstddef>
#include <new>
#include <vector>

#include "cpu/kernels/layer_norm_backward.h"
#include "cpu/threads.h"

namespace fusedops::cpu {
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

GateOrder gate_order_of(const NormBackward& p) {
  if (!p.in.z) return GateOrder::none;
  return p.options.norm_before_gate ? GateOrder::last : GateOrder::first;
}

const void* element(const ConstTensorView& view, std::int64_t row, std::int64_t column) {
  return static_cast<const std::byte*>(view.data) +
         (row * view.strides[0] + column) * element_size(view.dtype);
}

}  // namespace

void run_layer_norm_backward(const NormBackward& p, const Context& context) {
  const DType dtype = p.in.x.dtype;
  const std::int64_t rows = p.in.x.shape[0];
  const std::int64_t n = p.in.x.shape[1];
  const std::int64_t width = p.options.group_size > 0 ? p.options.group_size : n;
  const std::int64_t groups = n / width;
  const std::int64_t pitch = (width + prepared_padding - 1) / prepared_padding * prepared_padding;
  const std::int64_t padded_row = groups * pitch;
  const Team team(context, rows, 1 + grain / n);
  const BackwardKernels kernels = backward_kernels(dtype);
  const auto prepare = norm_kernels({dtype, p.in.weight.dtype, {}, false, false}).prepare;

  const std::int64_t own_floats = 4 * padded_row + 2 * pitch;
  const auto scratch = zeros(team.workers() * own_floats);
  std::vector<double> totals(team.workers() * 2 * n);  // Each worker's dweight, and then dbias.

  team.run([&](int worker, std::int64_t begin, std::int64_t end) {
    float* const weight = scratch.get() + worker * own_floats;
    float* const bias = weight + padded_row;
    float* const sums = bias + padded_row;
    for (std::int64_t g = 0; g < groups; ++g) {
      prepare(element(p.in.weight, 0, g * width), width, p.options.weight_offset,
              weight + g * pitch);
      if (p.in.bias) prepare(element(*p.in.bias, 0, g * width), width, 0, bias + g * pitch);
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
        const auto output = [&](void* data) -> void* {
          if (data == nullptr) return nullptr;
          return static_cast<std::byte*>(data) + (row * n + column) * element_size(dtype);
        };
        group.mean = group.centred ? p.mean[g * rows + row] : 0;
        group.rstd = p.rstd[g * rows + row];
        group.dy = element(p.dy, row, column);
        group.x = element(p.in.x, row, column);
        group.z = p.in.z ? element(*p.in.z, row, column) : nullptr;
        group.weight = weight + g * pitch;
        group.bias = bias + g * pitch;
        group.dx = output(p.dx);
        group.dz = output(p.dz);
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
  std::copy_n(totals.begin(), n, p.dweight);
  std::copy_n(totals.begin() + n, n, p.dbias);
}

}  // namespace fusedops::cpu
