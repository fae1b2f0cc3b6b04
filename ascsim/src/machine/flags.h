// The one-bit flags with which a core's pipes wait for one another.
#pragma once

#include <array>
#include <optional>

#include "check/order.h"

namespace ascsim::detail {

class Core;

// What a flag carries: for the checker, and for the timing model.
struct Signal {
  Clock clock{};
  std::int32_t action = 0;
};

class Flags {
 public:
  static constexpr int ids = 8;

  explicit Flags(Core& core) : core_(core) {}

  void set(const Call& call, Event event, int id);
  void wait(const Call& call, Event event, int id);
  // A set and its wait, as the API's own calls make them.
  void synchronize(const Call& call, Event event);
  void barrier(const Call& call, Pipe pipe);
  void barrier_all(const Call& call);

  // The two halves of a flag, for what keeps the signal somewhere else.
  Signal signal(const Call& call, Pipe pipe);
  void await(const Call& call, Pipe pipe, const Signal& signal);

  // The lowest id that is not reserved.
  int free_id(const Call& call, Event event, bool reserve);
  void release_id(const Call& call, Event event, int id);
  void release_all_ids();

  void finish();

 private:
  struct Raised {
    Call call;
    Signal signal;
  };
  struct Flag {
    std::optional<Raised> raised;
    bool reserved = false;
  };

  Flag& flag(const Call& call, Event event, int id);

  Core& core_;
  std::array<std::array<Flag, ids>, pipe_count * pipe_count> flags_{};
};

}  // namespace ascsim::detail
