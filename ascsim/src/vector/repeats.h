// How a vector call walks its tensors: a repeat at a time, under a mask.
#pragma once

#include <bitset>
#include <cstdint>
#include <optional>

#include "machine/port.h"
#include "numerics/arithmetic.h"

namespace ascsim::detail {

using LaneMask = std::bitset<most_lanes>;

struct Plan {
  int lanes;
  std::int64_t times = 0;
  LaneMask body{};  // The active lanes of every repeat but the last.
  LaneMask last{};
  bool is_count_form = false;

  static Plan of_count(int lanes, std::int64_t count);
  [[nodiscard]] const LaneMask& active(std::int64_t repeat) const {
    return repeat + 1 < times ? body : last;
  }
};

// Leaves the mask register as the call would. A call with nothing to do gets no repeats.
Plan make_plan(Core& core, const Call& call, const Repeats& repeats, int lanes);
// The same for a count form that 2201 builds from calls with masks, and so needs in normal mode.
Plan make_masked_plan(Core& core, const Call& call, const Repeats& repeats, int lanes);
// Puts a mask of bits, or of leading lanes, in the register.
void write_mask(Core& core, const Repeats& repeats);

inline Numerics numerics_of(const Core& core) {
  return {core.arch(), core.launch.options.ulp_seed};
}

// A tensor of a vector call.
class Operand {
 public:
  Operand(Core& core, const char* name, const Strided& strided, Direction direction,
          const Plan& plan, Type type);

  void load(Vector& to, std::int64_t repeat) {
    port.load(to, repeat * step_, block_stride_, active(repeat), repeat);
  }
  void store(const Vector& from, std::int64_t repeat) {
    port.store(from, repeat * step_, block_stride_, active(repeat), repeat);
  }
  [[nodiscard]] std::int64_t offset(std::int64_t repeat) const { return repeat * step_; }
  [[nodiscard]] const ByteMask& active(std::int64_t repeat) const {
    return repeat + 1 < times_ ? body_ : last_;
  }

  Port port;

 private:
  std::int64_t step_;
  std::int64_t block_stride_;
  std::int64_t times_;
  ByteMask body_;
  ByteMask last_;
};

// A source that may be a tensor, a scalar, or absent and so zero.
class Input {
 public:
  Input(Core& core, const char* name, const Source& source, const Plan& plan, Type type);

  const Vector& load(std::int64_t repeat) {
    if (operand_) operand_->load(value_, repeat);
    return value_;
  }
  void check_overlap(const Port& dst, Sharing sharing, bool may_accumulate = false) const {
    if (operand_) dst.check_overlap(operand_->port, sharing, may_accumulate);
  }

 private:
  std::optional<Operand> operand_;
  Vector value_;
};

}  // namespace ascsim::detail
