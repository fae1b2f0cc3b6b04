#include "timing/recorder.h"

#include <algorithm>
#include <utility>

#include "timing/schedule.h"
#include "timing/vector_cost.h"

namespace ascsim::detail {
namespace {

using ActionKind = Action::Kind;

}  // namespace

void Recorder::add(const Instruction& instruction) {
  if (instruction.op == Op::sync) return;
  if (instruction.pipe == Pipe::s) return add_scalar(instruction);
  if (instruction.global) return add_copy(instruction, *instruction.global);
  if (instruction.variant == Variant::fused) {
    fused_cycles_ += cycles_within_loop(chip_, instruction);
    return;
  }
  if (joins_loop(instruction)) {
    add_vector(instruction.call, cycles_within_loop(chip_, instruction), 0);
  } else {
    const VectorCost cost = cost_of_call(chip_, instruction);
    program_.conflict_cycles += cost.conflict_cycles;
    add_vector(instruction.call, cost.cycles, chip_.scalar.vector_call);
  }
  if (chip_.arch == 3510 && options_.vf_fusion && instruction.is_count_form) {
    const auto dst = std::ranges::find(instruction.operands(), true, &UbAccess::writes);
    loop_ = {instruction.repeats, dst->extent, program_.actions.size()};
  }
}

// Each call of 3510 is a loop over registers. The compiler makes one loop of two that have as many
// trips, if the second takes the first's result.
bool Recorder::joins_loop(const Instruction& instruction) const {
  return instruction.is_count_form && instruction.repeats == loop_.repeats &&
         loop_.actions == program_.actions.size() &&
         std::ranges::any_of(instruction.operands(), [&](const UbAccess& operand) {
           return !operand.writes && operand.extent.begin == loop_.written.begin;
         });
}

void Recorder::add(std::span<const Step> steps, std::uint64_t first_id) {
  const double cycles = cycles_of_steps(chip_, steps, first_id);
  Call call = steps.front().call;
  call.name = "vector function";
  add_vector(call, chip_.registers.function_start + cycles, chip_.scalar.vector_call);
}

void Recorder::add_vector(const Call& call, double cycles, double issue_cycles) {
  program_.add({.kind = ActionKind::work,
                .pipe = Pipe::v,
                .issue_cycles = static_cast<float>(issue_cycles),
                .cycles = cycles + std::exchange(fused_cycles_, 0),
                .call = call});
  vector_is_ahead_ = true;
}

void Recorder::add_scalar(const Instruction& instruction) {
  const bool is_access = instruction.op == Op::load || instruction.op == Op::store;
  double cycles = is_access ? chip_.scalar.element : chip_.scalar.sync;
  if (instruction.global) {
    const Range extent = instruction.global->footprint.extent();
    if (instruction.variant == Variant::tiling_data) {
      // A core's start includes fetching it, which leaves the copy to the stack.
      cycles = static_cast<double>(extent.end - extent.begin) / sizeof(std::int64_t);
    } else if (instruction.op == Op::load &&
               (instruction.global->skips_cache || misses_scalar_cache(*instruction.global))) {
      const CopyCosts& copy = chip_.copy;
      const bool is_warm = chip_.start == Start::warm;
      cycles += (is_warm ? copy.l2_latency_ns : copy.hbm_latency_ns) * chip_.cycles_per_ns;
    }
  } else if (is_access && options_.auto_sync && std::exchange(vector_is_ahead_, false)) {
    await(instruction.call, Pipe::s, signal(instruction.call, Pipe::v));
  }
  add_scalar_work(instruction.call, cycles);
}

void Recorder::add_scalar_work(const Call& call, double cycles) {
  // A scalar loop may run for billions of steps, so only its first ones keep their own lines.
  constexpr std::size_t most_kept = 1 << 14;
  std::vector<Action>& actions = program_.actions;
  const bool continues = !actions.empty() && actions.back().kind == ActionKind::work &&
                         actions.back().pipe == Pipe::s &&
                         (actions.back().call.line == call.line || actions.size() >= most_kept);
  if (!continues) program_.add({.kind = ActionKind::work, .pipe = Pipe::s, .call = call});
  actions.back().cycles += cycles;
}

bool Recorder::misses_scalar_cache(const GmAccess& access) {
  const std::int64_t line_size = chip_.scalar.cache_line_bytes;
  const std::int64_t address = access.footprint.address();
  const std::int64_t line = address - (address - memory_.region(access.region).begin) % line_size;
  if (std::find(scalar_lines_.rbegin(), scalar_lines_.rend(), line) != scalar_lines_.rend()) {
    return false;
  }
  if (std::ssize(scalar_lines_) == chip_.scalar.cache_bytes / line_size) scalar_lines_.pop_front();
  scalar_lines_.push_back(line);
  return true;
}

void Recorder::add_copy(const Instruction& instruction, const GmAccess& access) {
  const std::int64_t buffer = memory_.region(access.region).begin;
  std::vector<Runs>& all = program_.runs;
  const std::size_t first = all.size();
  access.footprint.visit([&](Range range) {
    const Runs run{buffer, range.begin - buffer, range.end - range.begin};
    Runs* last = all.size() > first && all.back().bytes == run.bytes ? &all.back() : nullptr;
    if (last != nullptr && last->count == 1) last->stride = run.offset - last->offset;
    if (last != nullptr && run.offset == last->offset + last->count * last->stride) {
      ++last->count;
    } else {
      all.push_back(run);
    }
    return false;
  });
  // Runs that touch in global memory are one run there, but the pipe still takes a cycle for each.
  program_.add(
      {.kind = ActionKind::copy,
       .pipe = instruction.pipe,
       .writes = access.writes,
       .skips_l2 = access.skips_l2,
       .issue_cycles = static_cast<float>(chip_.scalar.copy_call),
       .cycles = std::max(chip_.copy.call_cycles, static_cast<double>(instruction.repeats)),
       .first = static_cast<std::int32_t>(first),
       .count = static_cast<std::int32_t>(all.size() - first),
       .call = instruction.call});
}

std::int32_t Recorder::signal(const Call& call, Pipe pipe) {
  return program_.add({.kind = ActionKind::signal,
                       .pipe = pipe,
                       .issue_cycles = static_cast<float>(chip_.scalar.sync),
                       .call = call});
}

void Recorder::await(const Call& call, Pipe pipe, std::int32_t signal) {
  if (pipe == Pipe::v) vector_is_ahead_ = true;
  program_.add({.kind = ActionKind::await,
                .pipe = pipe,
                .issue_cycles = static_cast<float>(chip_.scalar.sync),
                .first = signal,
                .call = call});
}

void Recorder::meet(const Call& call, Pipe pipe, std::span<const RemoteSignal> signals) {
  std::vector<RemoteSignal>& all = program_.remote_signals;
  program_.add({.kind = ActionKind::meet,
                .pipe = pipe,
                .issue_cycles = static_cast<float>(chip_.scalar.sync),
                .first = static_cast<std::int32_t>(all.size()),
                .count = static_cast<std::int32_t>(signals.size()),
                .call = call});
  all.insert(all.end(), signals.begin(), signals.end());
}

void Recorder::barrier(const Call& call, Pipe pipe) {
  // Vector calls never overlap here, so a barrier between them only has to be issued.
  const bool follows_loop = loop_.actions == program_.actions.size();
  const std::int32_t fired = signal(call, pipe);
  if (pipe != Pipe::v) return await(call, pipe, fired);
  if (follows_loop) ++loop_.actions;
}

void Recorder::barrier_all(const Call& call) {
  for (const Pipe pipe : {Pipe::v, Pipe::mte2, Pipe::mte3}) {
    await(call, Pipe::s, signal(call, pipe));
  }
}

}  // namespace ascsim::detail
