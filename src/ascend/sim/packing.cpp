#include "ascend/sim/packing.h"

#include <array>
#include <cstring>
#include <utility>

namespace fusedops::ascend {
namespace {

using ops::LayerNormProblem;

/// In bytes. A dense copy has the groups in this same order.
std::int64_t start_of_group(const LayerNormProblem& p, std::size_t tensor, std::int64_t group) {
  std::int64_t offset = 0;
  for (std::size_t level = 0; level < p.loops.depth(); ++level) {
    offset += group % p.loops[level].extent * p.loops[level].stride[tensor];
    group /= p.loops[level].extent;
  }
  return offset * element_size(p.dtype);
}

}  // namespace

PackedNorm::PackedNorm(const LayerNormProblem& problem, const Context& context)
    : given_(problem), packed_(problem), cancellation_(context.cancelled) {
  const std::int64_t weight_size = element_size(problem.weight_dtype);
  const std::int64_t n = problem.groups * problem.width;
  for (ops::Strided<const void>* parameter : {&packed_.weight, &packed_.bias}) {
    if (parameter->stride <= 1) continue;
    std::byte* const copy = allocate(n * weight_size);
    copy_elements(copy, 1, parameter->data, parameter->stride, n, weight_size);
    *parameter = {copy, 1};
  }

  const std::int64_t size = element_size(problem.dtype);
  const std::int64_t groups = problem.loops.size();
  const std::int64_t group_bytes = problem.width * size;
  std::array<bool, LayerNormProblem::tensors> is_copy{};
  for (const auto& [tensor, input] : {std::pair{LayerNormProblem::of_x, &packed_.x},
                                      std::pair{LayerNormProblem::of_z, &packed_.z}}) {
    if (input->stride <= 1) continue;
    std::byte* const copy = allocate(groups * group_bytes);
    for (std::int64_t group = 0; group < groups; ++group) {
      copy_elements(
          copy + group * group_bytes, 1,
          static_cast<const std::byte*>(input->data) + start_of_group(problem, tensor, group),
          input->stride, problem.width, size);
    }
    *input = {copy, 1};
    is_copy[tensor] = true;
  }
  if (problem.y.stride > 1) {
    packed_.y = {allocate(groups * group_bytes), 1};
    is_copy[LayerNormProblem::of_y] = true;
  }

  packed_.loops = {};
  std::int64_t dense_stride = problem.width;
  for (std::size_t level = 0; level < problem.loops.depth(); ++level) {
    auto loop = problem.loops[level];
    for (std::size_t tensor = 0; tensor < is_copy.size(); ++tensor) {
      if (is_copy[tensor]) loop.stride[tensor] = dense_stride;
    }
    packed_.loops.wrap(loop);
    dense_stride *= loop.extent;
  }
}

void PackedNorm::copy_elements(void* to, std::int64_t to_stride, const void* from,
                               std::int64_t from_stride, std::int64_t count, std::int64_t size) {
  for (std::int64_t i = 0; i < count; ++i) {
    checkpoint_.pass();
    std::memcpy(static_cast<std::byte*>(to) + i * to_stride * size,
                static_cast<const std::byte*>(from) + i * from_stride * size, size);
  }
}

void PackedNorm::unpack() {
  if (packed_.y.data == given_.y.data) return;
  const std::int64_t size = element_size(given_.dtype);
  for (std::int64_t group = 0; group < given_.loops.size(); ++group) {
    copy_elements(static_cast<std::byte*>(given_.y.data) +
                      start_of_group(given_, LayerNormProblem::of_y, group),
                  given_.y.stride,
                  static_cast<const std::byte*>(packed_.y.data) + group * given_.width * size, 1,
                  given_.width, size);
  }
}

}  // namespace fusedops::ascend
