// What cores post for one another, and one core's side of that.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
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
struct Posted {
  std::deque<Post> posts;
  std::size_t cleared = 0;  // An event holds one post at a time, and the wait for it clears it.
};
using Posts = std::map<Mailbox, Posted>;

class Meetings {
 public:
  explicit Meetings(Core& core) : core_(core) {}

  void post(const Call& call, Channel channel, std::int64_t slot, Pipe pipe);
  void meet(const Call& call, Channel channel, std::int64_t first, std::int64_t end, Pipe pipe);
  void meet_at_flag(const Call& call, Channel channel, Pipe pipe);
  void meet_previous(const Call& call);
  void finish();

 private:
  struct Flag {
    Channel::Of mode;  // Of this core's latest set.
    Call set;
    int pending = 0;  // Its sets less its waits.
  };

  void note_flag(const Call& call, Channel channel);
  void wait_until(const Call& call, const std::function<bool()>& is_over,
                  const std::function<std::string()>& awaited);
  std::vector<const Post*> wait_for(const Call& call, const std::vector<Mailbox>& slots);

  Core& core_;
  std::map<Mailbox, std::size_t> taken_;
  std::map<int, Flag> flags_;
  bool has_synced_all_ = false;
  bool has_led_ = false;
};

}  // namespace ascsim::detail
