#include "machine/meetings.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "machine/core.h"
#include "machine/port.h"

namespace ascsim::detail {
namespace {

void learn(Knowledge& knowledge, const Knowledge& more) {
  knowledge.resize(more.size());
  for (std::size_t core = 0; core < more.size(); ++core) {
    std::ranges::transform(knowledge[core], more[core], knowledge[core].begin(), std::ranges::max);
  }
}

}  // namespace

void Meetings::post(const Call& call, Channel channel, std::int64_t slot, Pipe pipe) {
  const Mailbox mailbox{channel.of, channel.id, slot};
  note_flag(call, channel);
  if (channel.of == Channel::Of::event) {
    const auto is_clear = [&] {
      const Posted& posted = core_.launch.posts[mailbox];
      return posted.cleared == posted.posts.size();
    };
    wait_until(call, is_clear, [] { return "an IBWait to clear the last set"; });
  }
  const Signal signal = core_.flags.signal(call, pipe);
  Post made{{}, {core_.index, signal.action}};
  if (core_.recorder) core_.recorder->publish(signal.action);
  // With more blocks than cores, no wait gets as far as to read it.
  if (core_.findings.enabled() && core_.launch.blocks <= core_.launch.chip.vector_cores) {
    made.knowledge = core_.races.history().epochs[core_.order.epoch(pipe)];
    made.knowledge.resize(core_.launch.blocks);
    made.knowledge[core_.index] = signal.clock;
    // The cache may write these back at any time from now on.
    for (const auto& [write, access] : core_.data_cache.dirty()) {
      core_.races.record_late_write(write, access);
    }
  }
  core_.launch.scheduler.change(
      [&] { core_.launch.posts[mailbox].posts.push_back(std::move(made)); });
}

void Meetings::note_flag(const Call& call, Channel channel) {
  constexpr int most_pending = 15;
  constexpr int flag_of_sync_all = 14;
  has_synced_all_ |= channel.of == Channel::Of::all;
  if (channel.of == Channel::Of::flag || channel.of == Channel::Of::pair_flag) {
    Flag& flag = flags_[channel.id];
    flag = {channel.of, call, flag.pending + 1};
    if (flag.pending > most_pending) {
      core_.findings.report(call, {Kind::flag_misuse,
                                   {},
                                   fmt::format("sets flag {} more than {} times without a wait",
                                               channel.id, most_pending),
                                   "wait for it sooner"});
    }
  }
  const auto shared = flags_.find(flag_of_sync_all);
  if (has_synced_all_ && shared != flags_.end() && shared->second.pending > 0) {
    core_.findings.report(call, {Kind::flag_misuse,
                                 {},
                                 fmt::format("SyncAll uses flag {} too", flag_of_sync_all),
                                 "take an id under 11",
                                 &shared->second.set});
  }
}

void Meetings::finish() {
  for (const auto& [id, flag] : flags_) {
    if (flag.pending <= 0) continue;
    core_.findings.report(flag.set, {Kind::flag_misuse,
                                     {},
                                     fmt::format("leaves flag {} set for the next kernel", id),
                                     "give every set a CrossCoreWaitFlag"});
  }
}

void Meetings::wait_until(const Call& call, const std::function<bool()>& is_over,
                          const std::function<std::string()>& awaited) {
  Launch& launch = core_.launch;
  if (launch.blocks > launch.chip.vector_cores) {
    core_.findings.stop(
        call, {Kind::deadlock,
               {},
               fmt::format("waits for other blocks, but {} of them cannot run at once on the {} "
                           "vector cores of {}",
                           launch.blocks, launch.chip.vector_cores, launch.chip.name),
               "launch no more blocks than the chip has cores"});
  }
  const Scheduler::Waited waited = launch.scheduler.wait(core_.index, is_over);
  if (waited == Scheduler::Waited::for_a_stopped_core) throw Stopped("another core has stopped");
  if (waited == Scheduler::Waited::for_ever) {
    core_.findings.stop(call, {Kind::deadlock,
                               {},
                               "waits for " + awaited(),
                               "make every core reach it equally often, those with no work too"});
  }
}

std::vector<const Post*> Meetings::wait_for(const Call& call, const std::vector<Mailbox>& slots) {
  std::vector<const Post*> posts;
  const auto have_all_come = [&] {
    while (posts.size() < slots.size()) {
      const Mailbox& slot = slots[posts.size()];
      Posted& posted = core_.launch.posts[slot];
      std::size_t& taken = std::get<0>(slot) == Channel::Of::event ? posted.cleared : taken_[slot];
      if (posted.posts.size() <= taken) return false;
      posts.push_back(&posted.posts[taken++]);
    }
    return true;
  };
  wait_until(call, have_all_come, [&] {
    return fmt::format("core {}, which has ended or waits somewhere else",
                       std::get<2>(slots[posts.size()]));
  });
  core_.launch.scheduler.change([] {});  // An IBSet may wait for what this has cleared.
  return posts;
}

void Meetings::meet(const Call& call, Channel channel, std::int64_t first, std::int64_t end,
                    Pipe pipe) {
  std::vector<Mailbox> slots;
  for (std::int64_t slot = first; slot < end; ++slot) {
    slots.emplace_back(channel.of, channel.id, slot);
  }
  const std::vector<const Post*> posts = wait_for(call, slots);

  core_.issue(call, pipe, Op::sync);
  GmHistory& history = core_.races.history();
  Knowledge knowledge = history.epochs.back();
  std::vector<RemoteSignal> signals;
  for (const Post* post : posts) {
    if (!post->knowledge.empty()) learn(knowledge, post->knowledge);
    signals.push_back(post->signal);
  }
  if (!knowledge.empty()) core_.order.wait(pipe, knowledge[core_.index]);
  history.epochs.push_back(std::move(knowledge));
  core_.order.begin_epoch(pipe);
  if (core_.order.is_drained()) history.retire();
  if (core_.recorder) core_.recorder->meet(call, pipe, signals);
}

void Meetings::meet_at_flag(const Call& call, Channel channel, Pipe pipe) {
  Flag& flag = flags_.try_emplace(channel.id, Flag{channel.of, call}).first->second;
  --flag.pending;
  if (core_.arch() == 2201) channel.of = flag.mode;
  if (channel.of == Channel::Of::flag) return meet(call, channel, 0, core_.launch.blocks, pipe);
  const int first = core_.index / 2 * 2;
  meet(call, channel, first, first + 2, pipe);
}

void Meetings::meet_previous(const Call& call) {
  if (core_.index == 0 && !std::exchange(has_led_, true)) return;
  const std::int64_t previous = (core_.index + core_.launch.blocks - 1) % core_.launch.blocks;
  meet(call, {Channel::Of::sequence}, previous, previous + 1, Pipe::s);
}

void post(const Call& call, Channel channel, std::int64_t slot, Pipe pipe) {
  Core::enter(call).meetings.post(call, channel, slot, pipe);
}

void meet(const Call& call, Channel channel, std::int64_t first, std::int64_t end, Pipe pipe) {
  Core::enter(call).meetings.meet(call, channel, first, end, pipe);
}

void meet_at_flag(const Call& call, Channel channel, Pipe pipe) {
  Core::enter(call).meetings.meet_at_flag(call, channel, pipe);
}

void use_flag_memory(const Call& call, const Global& global, std::int64_t blocks,
                     std::optional<std::int64_t> own, const Local& local,
                     std::int64_t local_blocks) {
  Core& core = Core::enter(call);
  core.flags.barrier_all(call);
  const auto start = static_cast<std::int64_t>(global.address);
  core.begin(call, Pipe::s, Op::load);
  core.access_global(global, {start, blocks * block_bytes}, false, 1);
  if (own && *own < blocks &&
      any_set(host_pointer(start + *own * block_bytes), sizeof(std::int32_t))) {
    core.findings.report(
        call,
        {Kind::never_written,
         core.launch.memory.describe(core.launch.memory.find(start), start + *own * block_bytes),
         "gmWorkspace is not zero", "clear it first, on the host or on every core"});
  }
  core.launch.scheduler.change(
      [&] { core.launch.memory.add_flags({start, start + blocks * block_bytes}); });
  core.begin(call, Pipe::s,
             Op::store);  // Without the read above, which is not in order with others.
  Port(core, "ubWorkspace", local, Direction::writes).write_unknown(0, local_blocks * block_bytes);
  core.issue();
  core.flags.barrier_all(call);
}

void meet_previous(const Call& call) { Core::enter(call).meetings.meet_previous(call); }

}  // namespace ascsim::detail
