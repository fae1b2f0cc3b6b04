#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "ascend/runtime/errors.h"

namespace fusedops::acl {

inline std::atomic<std::uintptr_t> last_handle;

/// The objects of one kind that a program holds. A handle is a number that is never given twice, so
/// one that is stale, or of another kind, is an error and not a crash.
template <class T>
class Handles {
 public:
  constexpr Handles(std::string_view kind, int stale_code) : kind_(kind), stale_code_(stale_code) {}

  void* add(std::shared_ptr<T> object) {
    void* handle = reinterpret_cast<void*>(last_handle += 16);  // NOLINT(performance-no-int-to-ptr)
    const std::scoped_lock lock(mutex_);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  std::shared_ptr<T> get(const void* handle) {
    const std::scoped_lock lock(mutex_);
    return find(handle)->second;
  }

  void remove(const void* handle) {
    const std::scoped_lock lock(mutex_);
    objects_.erase(find(handle));
  }

 private:
  auto find(const void* handle) {
    const auto found = objects_.find(handle);
    if (found == objects_.end()) {
      throw Error(stale_code_, "there is no {} {}: it was never made, or is gone", kind_, handle);
    }
    return found;
  }

  std::string_view kind_;
  int stale_code_;
  std::mutex mutex_;
  std::unordered_map<const void*, std::shared_ptr<T>> objects_;
};

/// Never destroyed, since a program's own static destructors may still call in.
template <class T, class... Args>
T& lasting(const Args&... args) {
  static T& object = *new T(args...);
  return object;
}

}  // namespace fusedops::acl
