// The state of a core that steers its calls. A chip keeps it from one kernel to the next.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "ascsim/detail/cooperation.h"
#include "ascsim/detail/transfer.h"
#include "check/findings.h"
#include "machine/byte_mask.h"

namespace ascsim::detail {

// `spoiler` is the call that left a value of its own there, if it was not the kernel before.
void report_unset(Findings& findings, const Call& call, const char* name,
                  const std::optional<Call>& spoiler);

// A register that a kernel must set before any call depends on it.
template <typename T>
class Setting {
 public:
  Setting(const char* name, const T& usual) : name_(name), usual_(usual), value_(usual) {}

  void set(const T& value) {
    value_ = value;
    is_set_ = true;
  }
  void reset() { set(usual_); }
  // The call has used it for steps of its own.
  void spoil(const Call& call) {
    is_set_ = false;
    spoiler_ = call;
  }

  // If it is not set, that is reported once, and the kernel goes on with the usual value.
  const T& get(Findings& findings, const Call& call) {
    if (!is_set_) {
      report_unset(findings, call, name_, spoiler_);
      reset();
    }
    return value_;
  }

  [[nodiscard]] const T& peek() const { return value_; }

 private:
  const char* name_;
  T usual_;
  T value_;
  bool is_set_ = false;
  std::optional<Call> spoiler_;
};

using MaskWords = std::array<std::uint64_t, 2>;  // The low word first.
using CopyLoops = std::array<CopyLoop, 2>;       // The inner loop first.

struct AtomicMode {
  Type type = Type::other;
  Atomic operation = Atomic::add;

  [[nodiscard]] bool is_on() const { return type != Type::other; }
};

struct SpecialRegisters {
  SpecialRegisters() { floats_overflow.set(true); }

  // What InitSocState does.
  void reset();
  Arithmetic apply(Findings& findings, const Call& call, Arithmetic arithmetic);

  Setting<MaskWords> mask{"the mask register", {~std::uint64_t{0}, ~std::uint64_t{0}}};
  Setting<bool> counter_mode{"the mask mode", false};
  Setting<AtomicMode> atomic_mode{"the atomic mode of copies", {}};
  // Of 3510.
  Setting<CopyLoops> inbound_loops{"the loop mode of copies to UB", {}};
  Setting<CopyLoops> outbound_loops{"the loop mode of copies from UB", {}};
  Setting<bool> integer_casts_wrap{"CTRL[59], the saturation of casts to integers", false};
  Setting<bool> overrides_sat_mode{"CTRL[60], which overrides a cast's SatMode", true};
  Setting<bool> keeps_nan{"CTRL[50], which keeps NaN when FP8 saturates", false};
  Setting<bool> integers_saturate{"CTRL[53], the saturation of integer arithmetic", false};
  // CTRL[48]. The runtime sets it, and InitSocState leaves it.
  Setting<bool> floats_overflow{"CTRL[48]", false};
  Setting<double> dequant_scale{"the scale of SetDeqScale", 1};

  // Nothing resets these. They are data, and are followed like any that was never written.
  std::optional<std::uint64_t> pad_value;
  Vector compare_mask = never_written();  // 128 bits.
  Vector last_sum = never_written();      // Of ReduceSum in count form.
  Vector last_extreme = never_written();  // Of ReduceRepeat: a value, and its index.
  std::array<std::int64_t, 4> merged{};   // Of MrgSort.
  std::int64_t kept = 0;                  // By GatherMask.
  Squeezed squeezed;
};

}  // namespace ascsim::detail
