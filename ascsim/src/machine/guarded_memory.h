// Memory between pages that cannot be touched, and the way out of a kernel that touches one.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "check/footprint.h"

namespace ascsim::detail {

// Starts on a multiple of 512 bytes, as on a chip, and ends as near to its guard as that allows.
class GuardedMemory {
 public:
  // Throws std::bad_alloc.
  explicit GuardedMemory(std::size_t bytes);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  [[nodiscard]] Range range() const { return range_; }
  [[nodiscard]] std::span<std::uint8_t> bytes() const;
  // The rest of its pages, before and after it, which no guard covers.
  [[nodiscard]] std::array<Range, 2> margins() const {
    return {{{pages_.begin, range_.begin}, {range_.end, pages_.end}}};
  }
  [[nodiscard]] bool has_in_guard(std::int64_t address) const;

 private:
  void unmap() const;

  Range pages_{};
  Range range_{};
};

// While there is one, SIGSEGV comes here first. Every fault but a kernel's on a guard goes on to
// the handler that the program had.
class GuardWatch {
 public:
  GuardWatch();
  GuardWatch(const GuardWatch&) = delete;
  GuardWatch& operator=(const GuardWatch&) = delete;
  ~GuardWatch();
};

// Needs a GuardWatch. If the kernel touches a guard, it ends there, without running its
// destructors, and the result is the address. `is_guard` is called in the signal handler.
std::optional<std::int64_t> run_to_guard(const std::function<void()>& kernel,
                                         const std::function<bool(std::int64_t)>& is_guard);

}  // namespace ascsim::detail
