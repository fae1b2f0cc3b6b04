#pragma once

#include <cstdint>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace fusedops::cpu {

/// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing.
///
/// A host can change all three, for example with `torch.set_flush_denormal`, and for one thread
/// only. Results would then break the contract, and depend on which thread computed them.
class DefaultFloatMode {
 public:
  DefaultFloatMode() : saved_(read()) {
    if (differs()) write(standard);
  }
  ~DefaultFloatMode() {
    if (differs()) write(saved_);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;

 private:
#ifdef __x86_64__
  using Register = unsigned;  // MXCSR
  static constexpr Register standard = 0x1F80;
  static constexpr Register sticky_flags = 0x3F;
  static Register read() { return _mm_getcsr(); }
  static void write(Register value) { _mm_setcsr(value); }
#else
  using Register = std::uint64_t;  // FPCR
  static constexpr Register standard = 0;
  static constexpr Register sticky_flags = 0;
  static Register read() {
    Register value = 0;
    asm volatile("mrs %0, fpcr" : "=r"(value));
    return value;
  }
  static void write(Register value) { asm volatile("msr fpcr, %0" : : "r"(value) : "memory"); }
#endif

  [[nodiscard]] bool differs() const { return (saved_ & ~sticky_flags) != standard; }

  Register saved_;
};

}  // namespace fusedops::cpu
