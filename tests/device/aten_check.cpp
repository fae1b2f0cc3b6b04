// The engine's wrapper, on CPU tensors through fusedops-acl. It exits with 1 if anything is wrong.

#include <ATen/ops/allclose.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/silu.h>
#include <c10/core/CPUAllocator.h>

#include <cstdio>

#include "fusedops/torch/layer_norm.h"

namespace {

/// Like torch_npu in deterministic mode, it has a fill queued for each allocation since the drain.
struct QueueingAllocator final : c10::Allocator {
  c10::DataPtr allocate(std::size_t bytes) override {
    ++queued;
    return c10::GetDefaultCPUAllocator()->allocate(bytes);
  }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  int queued = 0;
};

}  // namespace

int main() try {
  const fusedops::Context npu{fusedops::Device::npu()};
  const at::Tensor x = at::randn({64, 3, 2}).permute({2, 1, 0});
  const at::Tensor z = at::randn({2, 3, 64});
  const at::Tensor weight = at::randn({64});
  const fusedops::LayerNormOptions rms{.is_rms_norm = true};
  const at::Tensor plain = at::rms_norm(x, {64}, weight, rms.eps);
  const auto expect = [](const at::Tensor& y, const at::Tensor& expected) {
    TORCH_CHECK(y.sizes() == expected.sizes() && at::allclose(y, expected, 1e-4, 1e-5),
                "y is wrong");
  };
  expect(fusedops::layer_norm_fwd(x, weight, at::Tensor(), {}, rms, npu), plain);
  expect(fusedops::layer_norm_fwd(x, weight, weight, z, rms, npu),
         plain.add(weight).mul(at::silu(z)));

  static QueueingAllocator allocator;
  c10::SetCPUAllocator(&allocator, /*priority=*/1);
  int filled = 0;
  fusedops::layer_norm_fwd(x, weight, {}, {}, {}, npu, [&] { filled = allocator.queued; });
  // y, mean, rstd, and the packed x.
  TORCH_CHECK(allocator.queued == 4 && filled == 4, "a fill was still queued at the launch");

  try {
    fusedops::layer_norm_fwd(x, z, {}, {}, rms, npu);
  } catch (const c10::Error& error) {
    std::puts(error.what_without_backtrace());
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
