#include "machine/special_registers.h"

#include <fmt/format.h>

#include "ascsim/detail/control.h"
#include "machine/core.h"

namespace ascsim::detail {
namespace {

Setting<bool>& control_bit(const Call& call, int bit) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::move);
  return bit == 59 ? core.registers.integer_casts_wrap : core.registers.overrides_sat_mode;
}

}  // namespace

void report_unset(Findings& findings, const Call& call, const char* name,
                  const std::optional<Call>& spoiler) {
  findings.report(
      call, {Kind::unset_state,
             {},
             fmt::format("depends on {}, which is as {} left it", name,
                         spoiler ? spoiler->name : "the core's last kernel"),
             spoiler ? "set it again after that call"
                     : "call InitSocState, or construct the TPipe, at the start of the kernel",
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
}

void reset_state(const Call& call) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::move);
  core.registers.reset();
}

void set_control_bit(const Call& call, int bit, std::int64_t value) {
  check_range(call, "value", value, 0, 1);
  control_bit(call, bit).set(value != 0);
}

void reset_control_bit(const Call& call, int bit) { control_bit(call, bit).reset(); }

bool get_control_bit(const Call& call, int bit) {
  return control_bit(call, bit).get(Core::enter(call).findings, call);
}

}  // namespace ascsim::detail
