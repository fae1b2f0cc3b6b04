#pragma once

// Only in a build with FUSEDOPS_CUDA.

#include "harness/device/accelerator.h"

struct CUstream_st;

namespace fusedops::harness {

/// The current NVIDIA GPU, with a stream that does not wait for the default one.
class Gpu final : public Accelerator {
 public:
  Gpu();

  /// For the calling thread. Throws if there is no such GPU.
  static void make_current(int index);

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] Context context() const override;
  [[nodiscard]] std::shared_ptr<void> allocate(std::size_t bytes) const override;
  void upload(std::span<const std::byte> from, void* to) const override;
  void download(const void* from, std::span<std::byte> to) const override;
  [[nodiscard]] std::function<void()> capture(const std::function<void()>& work) const override;

  [[nodiscard]] std::size_t cache_bytes() const { return cache_bytes_; }

  /// The median time of what `work` puts on the stream, by device events.
  [[nodiscard]] double seconds(const std::function<void()>& work) const;

  /// Bytes read and written each second by a copy that is far larger than the cache.
  [[nodiscard]] double copy_rate() const;

 private:
  std::string name_;
  std::size_t cache_bytes_ = 0;
  std::shared_ptr<CUstream_st> stream_;
};

}  // namespace fusedops::harness
