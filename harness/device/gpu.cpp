#include "harness/device/gpu.h"

#include <cuda_runtime.h>
#include <fmt/core.h>

#include <new>
#include <stdexcept>
#include <vector>

#include "harness/speed/timing.h"

namespace fusedops::harness {
namespace {

void check(cudaError_t error) {
  if (error == cudaErrorMemoryAllocation) throw std::bad_alloc();
  if (error == cudaSuccess) return;
  throw std::runtime_error(fmt::format("CUDA failed: {}", cudaGetErrorString(error)));
}

/// Owns the handle that `create(&handle)` makes.
template <class Object, class Create>
std::shared_ptr<Object> own(const Create& create, cudaError_t (*destroy)(Object*)) {
  Object* handle = nullptr;
  check(create(&handle));
  return {handle, destroy};
}

}  // namespace

Gpu::Gpu() {
  int ordinal = 0;
  cudaDeviceProp properties{};
  check(cudaGetDevice(&ordinal));
  check(cudaGetDeviceProperties(&properties, ordinal));
  name_ = properties.name;
  cache_bytes_ = properties.l2CacheSize;
  stream_ = own([](auto* s) { return cudaStreamCreateWithFlags(s, cudaStreamNonBlocking); },
                cudaStreamDestroy);
}

void Gpu::make_current(int index) {
  int count = 0;
  check(cudaGetDeviceCount(&count));
  if (index >= count) {
    throw std::invalid_argument(
        fmt::format("device is cuda:{}, but the last visible GPU is cuda:{}", index, count - 1));
  }
  check(cudaSetDevice(index));
}

Context Gpu::context() const { return {.device = Device::cuda(), .stream = stream_.get()}; }

std::shared_ptr<void> Gpu::allocate(std::size_t bytes) const {
  return own([bytes](void** memory) { return cudaMalloc(memory, bytes); }, cudaFree);
}

void Gpu::upload(std::span<const std::byte> from, void* to) const {
  check(cudaMemcpyAsync(to, from.data(), from.size(), cudaMemcpyHostToDevice, stream_.get()));
  check(cudaStreamSynchronize(stream_.get()));
}

void Gpu::download(const void* from, std::span<std::byte> to) const {
  check(cudaMemcpyAsync(to.data(), from, to.size(), cudaMemcpyDeviceToHost, stream_.get()));
  check(cudaStreamSynchronize(stream_.get()));
}

std::function<void()> Gpu::capture(const std::function<void()>& work) const {
  const auto end = [this] {
    return own([this](auto* g) { return cudaStreamEndCapture(stream_.get(), g); },
               cudaGraphDestroy);
  };
  check(cudaStreamBeginCapture(stream_.get(), cudaStreamCaptureModeGlobal));
  try {
    work();
  } catch (const std::exception&) {
    end();
    throw;
  }
  const auto graph =
      own([recorded = end()](auto* g) { return cudaGraphInstantiate(g, recorded.get()); },
          cudaGraphExecDestroy);
  return [graph, stream = stream_] { check(cudaGraphLaunch(graph.get(), stream.get())); };
}

double Gpu::seconds(const std::function<void()>& work) const {
  const auto event = [] {
    return own([](auto* e) { return cudaEventCreate(e); }, cudaEventDestroy);
  };
  const auto start = event();
  const auto stop = event();
  std::vector<double> times(21);
  for (double& time : times) {
    work();  // Keeps the GPU busy while the host queues the rest.
    check(cudaEventRecord(start.get(), stream_.get()));
    work();
    check(cudaEventRecord(stop.get(), stream_.get()));
    check(cudaEventSynchronize(stop.get()));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()));
    time = milliseconds / 1e3;
  }
  return median(times);
}

double Gpu::copy_rate() const {
  const std::size_t bytes = 20 * cache_bytes_;
  const std::shared_ptr<void> from = allocate(bytes);
  const std::shared_ptr<void> to = allocate(bytes);
  return 2.0 * static_cast<double>(bytes) / seconds([&] {
           check(cudaMemcpyAsync(to.get(), from.get(), bytes, cudaMemcpyDeviceToDevice,
                                 stream_.get()));
         });
}

}  // namespace fusedops::harness
