#include "machine/special_registers.h"

#include <fmt/format.h>

#include <algorithm>

#include "ascsim/detail/control.h"
#include "machine/core.h"
#include "numerics/numbers.h"

namespace ascsim::detail {
namespace {

constexpr std::array atomic_types{Type::other, Type::f32, Type::f16, Type::i16,
                                  Type::i32,   Type::i8,  Type::bf16};

Setting<bool>& control_bit(SpecialRegisters& registers, int bit) {
  switch (bit) {
    case 48: return registers.floats_overflow;
    case 50: return registers.keeps_nan;
    case 53: return registers.integers_saturate;
    case 59: return registers.integer_casts_wrap;
    default: return registers.overrides_sat_mode;
  }
}

// Those whose overflow CTRL[48] decides.
bool is_narrow_float(Type type) { return is_float(type) && size_of(type) <= 2; }

}  // namespace

void report_unset(Findings& findings, const Call& call, const char* name,
                  const std::optional<Call>& spoiler) {
  findings.report(
      call,
      {Kind::unset_state,
       {},
       fmt::format("depends on {}, which is as {} left it", name,
                   spoiler ? spoiler->name : "the core's last kernel"),
       spoiler ? "set it again after that call"
               : "set it first; InitSocState, or constructing the TPipe, sets most such state",
       spoiler ? &*spoiler : nullptr});
}

void SpecialRegisters::reset() {
  mask.reset();
  counter_mode.reset();
  atomic_mode.reset();
  inbound_loops.reset();
  outbound_loops.reset();
  integer_casts_wrap.reset();
  overrides_sat_mode.reset();
  keeps_nan.reset();
  integers_saturate.reset();
}

Arithmetic SpecialRegisters::apply(Findings& findings, const Call& call, Arithmetic arithmetic) {
  const Type to = arithmetic.to;
  const bool floats_saturate = is_narrow_float(to) && !floats_overflow.peek();
  if (arithmetic.from == Type::i32 && to == Type::f16) {
    arithmetic.scale = dequant_scale.get(findings, call);
  }
  if (arithmetic.saturates) {  // A cast of 3510.
    if (overrides_sat_mode.get(findings, call)) {
      arithmetic.saturates =
          is_integer(to) ? !integer_casts_wrap.get(findings, call) : floats_saturate;
    }
    arithmetic.keeps_nan = keeps_nan.peek() && to >= Type::f8_e4m3 && to <= Type::f8_e8m0;
  } else if (!is_integer(to)) {
    const bool applies = call.arch == 2201 || (to == Type::f16 && overrides_sat_mode.peek());
    if (floats_saturate && applies) arithmetic.saturates = true;
  } else if (to == arithmetic.from) {
    arithmetic.saturates = integers_saturate.peek();
  } else if (call.arch == 2201) {
    arithmetic.saturates = !integer_casts_wrap.peek();
  }
  return arithmetic;
}

void reset_state(const Call& call) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::move);
  core.registers.reset();
}

void set_control(const Call& call, int first, int last, std::optional<std::int64_t> value) {
  const std::int64_t most = std::min((2 << (last - first)) - 1, first == 9 ? 2 : 6);
  check_range(call, "value", value.value_or(0), 0, most);
  const std::int64_t bits = std::clamp<std::int64_t>(value.value_or(0), 0, most);
  Core& core = Core::enter(call);
  const Type atomic_type = core.registers.atomic_mode.peek().type;
  if (first == 6) return set_atomic_mode(call, atomic_types.at(bits), std::nullopt);
  if (first == 9) return set_atomic_mode(call, atomic_type, static_cast<Atomic>(bits));
  core.issue(call, Pipe::s, Op::move);
  Setting<bool>& bit = control_bit(core.registers, first);
  value ? bit.set(bits != 0) : bit.reset();
}

std::int64_t get_control(const Call& call, int first, int /*last*/) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::move);
  // Kernels read a bit first of all, only to put it back at their end.
  if (first > 9) return control_bit(core.registers, first).peek() ? 1 : 0;
  const AtomicMode& mode = core.registers.atomic_mode.get(core.findings, call);
  if (first == 9) return static_cast<std::int64_t>(mode.operation);
  return std::ranges::find(atomic_types, mode.type) - atomic_types.begin();
}

void set_dequant_scale(const Call& call, double scale) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::move);
  core.registers.dequant_scale.set(scale);
}

}  // namespace ascsim::detail
