// A core runs ahead until every pipe waits for a copy or for another core, and the copies of all
// cores then go forward in the order of time.

#include "timing/replay.h"

#include <algorithm>
#include <array>
#include <deque>
#include <queue>
#include <tuple>
#include <utility>

#include "machine/instruction.h"
#include "timing/copy_engine.h"
#include "timing/errors.h"

namespace ascsim::detail {
namespace {

using ActionKind = Action::Kind;

// When a copy engine next sends, its core, and its pipe.
using Appointment = std::tuple<double, int, Pipe>;

struct Shared {
  const Constants& chip;
  std::span<const Program> blocks;
  int cores;
  MemorySystem memory;
  std::vector<Span>* timeline;
  Checkpoint<256> checkpoint;
  std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>> agenda{};
  std::vector<std::vector<double>> fired_ns{};  // Of each core's signals.
  bool has_new_post = false;
};

struct PipeState {
  std::deque<std::int32_t> issued;  // Actions that it has not begun.
  double free_ns = 0;               // When the next may start.
  double done_ns = 0;               // When all so far have ended.
  double busy_ns = 0;
};

class TimedCore {
 public:
  TimedCore(Shared& shared, int index)
      : shared_(shared),
        index_(index),
        block_(index),
        fired_ns_(shared.fired_ns[index]),
        engines_{{{shared.chip, shared.memory, port_, index},
                  {shared.chip, shared.memory, port_, index}}} {
    const LaunchCosts& costs = shared.chip.launch();
    // Cores read the same arguments first, so they come out of their start in turn.
    const double apart_ns = std::min(costs.per_core_ns, shared.chip.memory.line_ns);
    start_block(costs.schedule_ns + costs.per_core_ns * (shared.cores - 1) -
                apart_ns * (shared.cores - 1 - index));
  }

  // As far as it can without knowing when a copy ends.
  void advance() {
    for (bool moved = true; moved && block_ < std::ssize(shared_.blocks);) {
      shared_.checkpoint.pass();
      moved = issue();
      for (const Pipe pipe : {Pipe::v, Pipe::mte2, Pipe::mte3}) moved = run(pipe) || moved;
      if (!moved && is_idle()) {
        block_ += shared_.cores;
        if (block_ < std::ssize(shared_.blocks)) start_block(end_ns());
        moved = true;
      }
    }
  }

  void send(Pipe pipe) {
    shared_.checkpoint.pass();
    CopyEngine& engine = engine_of(pipe);
    engine.step();
    if (engine.is_sending()) return shared_.agenda.emplace(engine.next_ns(), index_, pipe);
    std::deque<std::int32_t>& issued = state_of(pipe).issued;
    occupy(pipe, engine.start_ns(), engine.end_ns(), program().actions[issued.front()].call);
    issued.pop_front();
    advance();
  }

  [[nodiscard]] double end_ns() const {
    return std::ranges::max(pipes_, {}, &PipeState::done_ns).done_ns;
  }
  [[nodiscard]] double busy_ns(Pipe pipe) const { return pipes_[index_of(pipe)].busy_ns; }
  [[nodiscard]] double sending_ns(Pipe pipe) const {
    return engines_[pipe == Pipe::mte2 ? 0 : 1].sending_ns();
  }

 private:
  static constexpr double unknown = -1;

  [[nodiscard]] const Program& program() const { return shared_.blocks[block_]; }
  PipeState& state_of(Pipe pipe) { return pipes_[index_of(pipe)]; }
  CopyEngine& engine_of(Pipe pipe) { return engines_[pipe == Pipe::mte2 ? 0 : 1]; }
  [[nodiscard]] double to_ns(double cycles) const { return cycles / shared_.chip.cycles_per_ns; }

  [[nodiscard]] bool is_idle() const {
    return next_ == std::ssize(program().actions) &&
           std::ranges::all_of(pipes_, [](const PipeState& pipe) { return pipe.issued.empty(); });
  }

  void start_block(double at_ns) {
    next_ = 0;
    issued_ns_.assign(program().actions.size(), unknown);
    fired_ns_.assign(program().actions.size(), unknown);
    occupy(Pipe::s, at_ns, at_ns + shared_.chip.launch().start_ns, {"start", "", 0, 0});
  }

  // Copies overlap one another, and count as busy only once.
  void occupy(Pipe pipe, double start_ns, double end_ns, const Call& call) {
    PipeState& state = state_of(pipe);
    start_ns = std::max(start_ns, state.done_ns);
    if (end_ns <= start_ns) return;
    state.busy_ns += end_ns - start_ns;
    state.done_ns = end_ns;
    if (shared_.timeline != nullptr) {
      shared_.timeline->push_back({index_, pipe, start_ns, end_ns, call});
    }
  }

  void fire(std::int32_t signal, double at_ns) {
    fired_ns_[signal] = at_ns;
    shared_.has_new_post |= program().actions[signal].is_posted;
  }

  // When all that the action waits for has happened. Blocks that meet have a core each.
  [[nodiscard]] double ready_ns(const Action& action) const {
    if (action.kind == ActionKind::await) {
      const double fired_ns = fired_ns_[action.first];
      return fired_ns == unknown ? unknown : fired_ns + to_ns(shared_.chip.scalar.handover);
    }
    if (action.kind != ActionKind::meet) return 0;
    double last_ns = 0;
    for (const auto [block, signal] :
         std::span(program().remote_signals).subspan(action.first, action.count)) {
      if (shared_.fired_ns[block][signal] == unknown) return unknown;
      last_ns = std::max(last_ns, shared_.fired_ns[block][signal]);
    }
    return last_ns + shared_.chip.copy.meeting_ns;
  }

  // The scalar pipe does its own actions, and hands each of the others to its pipe.
  bool issue() {
    PipeState& scalar = state_of(Pipe::s);
    const std::int32_t before = next_;
    for (; next_ < std::ssize(program().actions); ++next_) {
      const Action& action = program().actions[next_];
      const bool is_own = action.pipe == Pipe::s;
      if (is_own) {
        const double ready = ready_ns(action);
        if (ready == unknown) break;
        scalar.done_ns = std::max(scalar.done_ns, ready);
      }
      scalar.done_ns += to_ns(action.issue_cycles);
      scalar.busy_ns += to_ns(action.issue_cycles);
      issued_ns_[next_] = scalar.done_ns;
      if (!is_own) {
        state_of(action.pipe).issued.push_back(next_);
      } else if (action.kind == ActionKind::signal) {
        fire(next_, scalar.done_ns);
      } else {
        occupy(Pipe::s, scalar.done_ns, scalar.done_ns + to_ns(action.cycles), action.call);
      }
    }
    return next_ != before;
  }

  bool run(Pipe pipe) {
    if (pipe != Pipe::v && engine_of(pipe).is_sending()) return false;
    PipeState& state = state_of(pipe);
    const std::size_t before = state.issued.size();
    for (; !state.issued.empty(); state.issued.pop_front()) {
      const std::int32_t index = state.issued.front();
      const Action& action = program().actions[index];
      const double ready = ready_ns(action);
      if (ready == unknown) break;
      state.free_ns = std::max(state.free_ns, issued_ns_[index]);
      const double drained_ns = std::max(state.free_ns, state.done_ns);
      if (action.kind == ActionKind::copy) {
        engine_of(pipe).start(action, program().runs_of(action), state.free_ns);
        shared_.agenda.emplace(engine_of(pipe).next_ns(), index_, pipe);
        break;
      }
      if (action.kind == ActionKind::work) {
        occupy(pipe, drained_ns, drained_ns + to_ns(action.cycles), action.call);
      } else if (action.kind == ActionKind::signal) {
        fire(index, drained_ns);
      } else {
        state.free_ns = std::max(state.free_ns, ready);
      }
    }
    return state.issued.size() != before;
  }

  Shared& shared_;
  int index_;
  std::int64_t block_;
  std::vector<double>& fired_ns_;
  std::vector<double> issued_ns_;
  std::int32_t next_ = 0;  // The action that the scalar pipe is at.
  std::array<PipeState, pipe_count> pipes_;
  Server port_;
  std::array<CopyEngine, 2> engines_;
};

// The resource that is busy for longest, if it is for at least half of the cores' time.
Bound find_bound(const Shared& shared, const std::deque<TimedCore>& cores, const Timing& timing) {
  if (2 * timing.launch_us >= timing.task_us) return Bound::launch;
  std::vector<std::pair<double, Bound>> busy{
      {shared.memory.hbm_busy_ns(), Bound::hbm},
      {shared.memory.l2_busy_ns(), Bound::l2},
      {(timing.task_us - timing.launch_us) * 500, Bound::latency}};
  for (const TimedCore& core : cores) {
    busy.insert(busy.end(), {{core.busy_ns(Pipe::s) - shared.chip.launch().start_ns, Bound::scalar},
                             {core.busy_ns(Pipe::v), Bound::vector},
                             {core.sending_ns(Pipe::mte2), Bound::mte2},
                             {core.sending_ns(Pipe::mte3), Bound::mte3}});
  }
  return std::ranges::max(busy).second;
}

Timing replay_once(const Constants& constants, std::span<const Program> blocks, L2& l2,
                   Cancellation& cancellation, std::vector<Span>* timeline) {
  const int count = static_cast<int>(std::min<std::int64_t>(std::ssize(blocks), constants.cores));
  Shared shared{constants, blocks, count, {constants, l2}, timeline, Checkpoint<256>(cancellation)};
  std::deque<TimedCore> cores;
  shared.fired_ns.resize(count);
  for (int i = 0; i < count; ++i) cores.emplace_back(shared, i);
  for (TimedCore& core : cores) core.advance();
  while (shared.has_new_post || !shared.agenda.empty()) {
    if (std::exchange(shared.has_new_post, false)) {
      for (TimedCore& core : cores) core.advance();
      continue;
    }
    const auto [time_ns, core, pipe] = shared.agenda.top();
    shared.agenda.pop();
    cores[core].send(pipe);
  }

  const LaunchCosts& launch = constants.launch();
  const auto mean_us = [&](Pipe pipe) {
    double ns = 0;
    for (const TimedCore& core : cores) ns += core.busy_ns(pipe);
    return ns / count / 1e3;
  };
  double end_ns = 0;
  for (const TimedCore& core : cores) end_ns = std::max(end_ns, core.end_ns());
  double conflict_cycles = 0;
  for (const Program& block : blocks) conflict_cycles += block.conflict_cycles;
  l2.clock_ns += end_ns;

  Timing timing{.task_us = (end_ns + launch.completion_ns) / 1e3,
                .launch_us = (launch.schedule_ns + launch.per_core_ns * (count - 1) +
                              launch.start_ns + launch.completion_ns) /
                             1e3,
                .vec_us = mean_us(Pipe::v),
                .scalar_us = mean_us(Pipe::s),
                .mte2_us = mean_us(Pipe::mte2),
                .mte3_us = mean_us(Pipe::mte3),
                .bank_conflict_us = conflict_cycles / constants.cycles_per_ns / count / 1e3,
                .hbm_us = shared.memory.hbm_busy_ns() / 1e3,
                .l2_us = shared.memory.l2_busy_ns() / 1e3,
                .start = constants.start};
  timing.bound = find_bound(shared, cores, timing);
  timing.error = error_seen_on(timing, constants.arch);
  return timing;
}

}  // namespace

Timing replay(const Constants& chip, std::span<const Program> blocks, L2& l2,
              Cancellation& cancellation, std::vector<Span>* timeline) {
  if (chip.start == Start::warm) replay_once(chip, blocks, l2, cancellation, nullptr);
  return replay_once(chip, blocks, l2, cancellation, timeline);
}

}  // namespace ascsim::detail
