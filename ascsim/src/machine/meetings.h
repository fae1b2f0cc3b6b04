// What cores post for one another, and one core's side of that.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <tuple>
#include <vector>

#include "ascsim/detail/cooperation.h"
#include "check/history.h"
#include "timing/program.h"

namespace ascsim::detail {

class Core;

struct Post {
  Knowledge knowledge;
  RemoteSignal signal;
};

using Mailbox = std::tuple<Channel::Of, int, std::int64_t>;
// Guarded by the scheduler. A post stays where it is, and does not change.
using Posts = std::map<Mailbox, std::deque<Post>>;

class Meetings {
 public:
  explicit Meetings(Core& core) : core_(core) {}

  void post(const Call& call, Channel channel, std::int64_t slot, Pipe pipe);
  void meet(const Call& call, Channel channel, std::int64_t first, std::int64_t end, Pipe pipe);
  void meet_at_flag(const Call& call, Channel channel, Pipe pipe);
  void meet_previous(const Call& call);

 private:
  std::vector<const Post*> wait_for(const Call& call, const std::vector<Mailbox>& slots);

  Core& core_;
  std::map<Mailbox, std::size_t> taken_;
  std::map<int, Channel::Of> flag_modes_;  // Of this core's latest set of each flag.
  bool has_led_ = false;
};

}  // namespace ascsim::detail
