#include "machine/meetings.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "machine/core.h"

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
  const Signal signal = core_.flags.signal(call, pipe);
  if (channel.of == Channel::Of::flag || channel.of == Channel::Of::pair_flag) {
    flag_modes_[channel.id] = channel.of;
  }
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
      [&] { core_.launch.posts[{channel.of, channel.id, slot}].push_back(std::move(made)); });
}

std::vector<const Post*> Meetings::wait_for(const Call& call, const std::vector<Mailbox>& slots) {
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
  std::vector<const Post*> posts;
  const Scheduler::Waited waited = launch.scheduler.wait(core_.index, [&] {
    while (posts.size() < slots.size()) {
      const Mailbox& slot = slots[posts.size()];
      const std::deque<Post>& sent = launch.posts[slot];
      if (sent.size() <= taken_[slot]) return false;
      posts.push_back(&sent[taken_[slot]++]);
    }
    return true;
  });
  if (waited == Scheduler::Waited::for_a_stopped_core) throw Stopped("another core has stopped");
  if (waited == Scheduler::Waited::for_ever) {
    core_.findings.stop(call,
                        {Kind::deadlock,
                         {},
                         fmt::format("waits for core {}, which has ended or waits somewhere else",
                                     std::get<2>(slots[posts.size()])),
                         "make every core reach it equally often, those with no work too"});
  }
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
  if (core_.arch() == 2201 && flag_modes_.contains(channel.id)) {
    channel.of = flag_modes_[channel.id];
  }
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

void meet_previous(const Call& call) { Core::enter(call).meetings.meet_previous(call); }

}  // namespace ascsim::detail
