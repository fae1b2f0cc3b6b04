#include "harness/mirror.h"

#include <cstdint>

namespace fusedops::harness {

Mirror::Mirror(const Trial& trial, const Accelerator& device)
    : trial_(trial), device_(device), host_(trial.memory()), tensors_(trial.tensors()) {
  for (const std::span<std::byte> span : host_) allocate(span.size());
  const auto move = [this](auto& view) {
    const auto address = reinterpret_cast<std::uintptr_t>(view.data);
    view.data = nullptr;
    for (std::size_t i = 0; i < host_.size(); ++i) {
      const std::size_t offset = address - reinterpret_cast<std::uintptr_t>(host_[i].data());
      if (offset < host_[i].size()) view.data = static_cast<std::byte*>(memory_[i].get()) + offset;
    }
  };
  auto& [in, out] = tensors_;
  move(in.x);
  move(in.weight);
  move(out.y);
  if (in.bias) move(*in.bias);
  if (in.z) move(*in.z);
  if (out.mean) move(*out.mean);
  if (out.rstd) move(*out.rstd);
}

void* Mirror::allocate(std::size_t bytes) {
  return memory_.emplace_back(device_.allocate(bytes)).get();
}

void Mirror::upload() const {
  for (std::size_t i = 0; i < host_.size(); ++i) device_.upload(host_[i], memory_[i].get());
}

void Mirror::launch() {
  Context context = device_.context();
  context.workspace = this;
  require(trial_.run(tensors_, context));
}

void Mirror::download() const {
  for (std::size_t i = 0; i < host_.size(); ++i) device_.download(memory_[i].get(), host_[i]);
}

Verdict Mirror::run_and_judge() {
  return trial_.judge([this] {
    upload();
    launch();
    download();
  });
}

}  // namespace fusedops::harness
