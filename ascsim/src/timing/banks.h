// UB's banks, in which both architectures place consecutive blocks side by side.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace ascsim::detail {

// The blocks that are read together, or written together.
class BankUse {
 public:
  // 2201 has 16 groups of banks with a port each, and a bank in each for every 64 KB. 3510 has 16
  // banks in 8 groups: each bank can be read, but only one of a group written.
  BankUse(int arch, bool writes) : is_2201_(arch == 2201), ports_(is_2201_ || !writes ? 16 : 8) {}

  void add(std::int32_t block) {
    const int port = block % ports_;
    if (uses_[port] != 0 && last_[port] == block) return;  // One access serves both.
    last_[port] = block;
    cycles_ = std::max<int>(cycles_, ++uses_[port]);
    banks_ |= std::uint64_t{1} << (block % 16 + (is_2201_ ? block / 2048 * 16 : 0));
  }

  [[nodiscard]] int cycles() const { return cycles_; }
  [[nodiscard]] std::uint64_t banks() const { return banks_; }

 private:
  bool is_2201_;
  int ports_;
  int cycles_ = 0;
  std::uint64_t banks_ = 0;
  std::array<std::uint16_t, 16> uses_{};
  std::array<std::int32_t, 16> last_{};
};

}  // namespace ascsim::detail
