#pragma once

// What every aclnn program does around its operator.

#include <acl/acl.h>
#include <aclnn/aclnn_base.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

inline void check(int status) {
  if (status == ACL_SUCCESS) return;
  const char* message = aclGetRecentErrMsg();
  std::fprintf(stderr, "error %d: %s\n", status, message == nullptr ? "" : message);
  std::exit(1);
}

/// Device 0, and a stream on it.
class Device {
 public:
  Device() {
    check(aclInit(nullptr));
    check(aclrtSetDevice(0));
    check(aclrtCreateStream(&stream_));
  }
  ~Device() {
    aclrtDestroyStream(stream_);
    aclrtResetDevice(0);
    aclFinalize();
  }
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  /// Both phases of an operator, and a wait for its result.
  template <class First, class Second, class... Arguments>
  void run(First first, Second second, const Arguments&... arguments) const {
    uint64_t bytes = 0;
    aclOpExecutor* executor = nullptr;
    check(first(arguments..., &bytes, &executor));
    void* workspace = nullptr;
    if (bytes > 0) check(aclrtMalloc(&workspace, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    check(second(workspace, bytes, executor, stream_));
    check(aclrtSynchronizeStream(stream_));
    if (bytes > 0) check(aclrtFree(workspace));
  }

 private:
  aclrtStream stream_ = nullptr;
};

/// A dense float32 tensor on the device.
class Tensor {
 public:
  Tensor(const std::vector<int64_t>& shape, const std::vector<float>& values)
      : size_(values.size()) {
    check(aclrtMalloc(&data_, bytes(), ACL_MEM_MALLOC_HUGE_FIRST));
    check(aclrtMemcpy(data_, bytes(), values.data(), bytes(), ACL_MEMCPY_HOST_TO_DEVICE));
    descriptor_ = aclCreateTensor(shape.data(), shape.size(), ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND,
                                  shape.data(), shape.size(), data_);
  }
  ~Tensor() {
    aclDestroyTensor(descriptor_);
    aclrtFree(data_);
  }
  Tensor(const Tensor&) = delete;
  Tensor& operator=(const Tensor&) = delete;

  operator const aclTensor*() const { return descriptor_; }

  void print() const {
    std::vector<float> values(size_);
    check(aclrtMemcpy(values.data(), bytes(), data_, bytes(), ACL_MEMCPY_DEVICE_TO_HOST));
    for (size_t i = 0; i < size_; ++i) std::printf("%.3f%c", values[i], i + 1 < size_ ? ' ' : '\n');
  }

 private:
  [[nodiscard]] size_t bytes() const { return size_ * sizeof(float); }

  size_t size_;
  void* data_ = nullptr;
  aclTensor* descriptor_;
};
