#include "harness/device/mirror.h"

#include "api/dispatch.h"

namespace fusedops::harness {

Mirror::Mirror(const Trial& trial, const Accelerator& device)
    : trial_(trial), device_(device), host_(trial.memory()), call_(trial.call()) {
  std::vector<void*> copies(host_.size());
  for (std::size_t i = 0; i < host_.size(); ++i) copies[i] = allocate(host_[i].size());
  call_ = trial.call_in(copies);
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
  require(api::run(call_, context));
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
