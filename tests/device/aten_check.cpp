// The engine's wrapper, on CPU tensors through fusedops-acl. It exits with 1 if anything is wrong.

#include <ATen/ops/allclose.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/silu.h>

#include <cstdio>

#include "fusedops/torch/layer_norm.h"

namespace {

struct Queue final : fusedops::HostQueue {
  void submit(const char* /*name*/, std::function<int()> launch) override {
    ++launches;
    TORCH_CHECK(launch() == 0, "the launch failed");
  }

  int launches = 0;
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

  Queue queue;
  expect(fusedops::layer_norm_fwd(x, weight, {}, {}, rms, {.device = npu.device, .queue = &queue}),
         plain);
  TORCH_CHECK(queue.launches == 1, "the launch went round the queue");

  try {
    fusedops::layer_norm_fwd(x, z, {}, {}, rms, npu);
  } catch (const c10::Error& error) {
    std::puts(error.what_without_backtrace());
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
