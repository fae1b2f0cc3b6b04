#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace fusedops::core {

#ifdef __x86_64__
struct FloatControl {  // MXCSR
  using Register = std::uint32_t;
  static constexpr Register standard = 0x1F80;
  static constexpr Register flushing = 0x8040;
  /// All but that for overflow, so that `has_overflowed` starts false.
  static constexpr Register sticky_flags = 0x37;
  static Register read() { return _mm_getcsr(); }
  static void write(Register value) { asm volatile("ldmxcsr %0" : : "m"(value) : "memory"); }
};
#else
struct FloatControl {  // FPCR
  using Register = std::uint64_t;
  static constexpr Register standard = 0;
  static constexpr Register flushing = 0x1000000;
  static constexpr Register sticky_flags = 0;
  static Register read() {
    Register value = 0;
    asm volatile("mrs %0, fpcr" : "=r"(value));
    return value;
  }
  static void write(Register value) { asm volatile("msr fpcr, %0" : : "r"(value) : "memory"); }
};
#endif

/// While it lives, this thread is in that mode. The compiler keeps arithmetic inside the scope only
/// if it goes from memory to memory.
template <FloatControl::Register mode>
class FloatMode {
 public:
  FloatMode() : saved_(FloatControl::read()) {
    if (differs()) FloatControl::write(mode | (saved_ & FloatControl::sticky_flags));
  }
  ~FloatMode() {
    if (differs()) FloatControl::write(saved_);
  }
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;

 private:
  [[nodiscard]] bool differs() const { return (saved_ & ~FloatControl::sticky_flags) != mode; }

  FloatControl::Register saved_;
};

/// Rounds to nearest, keeps subnormals and traps nothing.
///
/// A host can change all three, for example with `torch.set_flush_denormal`, and for one thread
/// only. Results would then break the contract, and depend on which thread computed them.
using DefaultFloatMode = FloatMode<FloatControl::standard>;

/// The same, but subnormal operands and results are zero. On x86 each would cost a hundred cycles.
using FlushingSubnormals = FloatMode<FloatControl::standard | FloatControl::flushing>;

/// The thread's sticky flag: true after any overflow in a `DefaultFloatMode`, and perhaps because
/// of an earlier one. `fetestexcept` would also ask the x87 unit, which is slow.
inline bool has_overflowed() {
#ifdef __x86_64__
  return (_mm_getcsr() & _MM_EXCEPT_OVERFLOW) != 0;
#else
  std::uint64_t flags = 0;
  asm volatile("mrs %0, fpsr" : "=r"(flags) : : "memory");
  return (flags & 0x4U) != 0;
#endif
}

/// Converts an option between float and double as the default mode does, whatever the caller's.
template <class To, class From>
To convert_option(From value) {
  const DefaultFloatMode mode;
  const volatile From from = value;
  const volatile To to = static_cast<To>(from);
  return to;
}

}  // namespace fusedops::core
