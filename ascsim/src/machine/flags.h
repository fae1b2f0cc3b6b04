// The one-bit flags with which a core's pipes wait for one another.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "check/findings.h"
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

  // The mutexes of 3510. A lock waits for the pipe that unlocked last.
  static constexpr int mutexes = 28;
  void lock(const Call& call, Pipe pipe, int id, bool locks);
  int reserve_mutex(const Call& call);
  void release_mutex(const Call& call, int id) { mutex(call, id).reserved = false; }

  void finish();

 private:
  struct Raised {
    Call call;
    Signal signal;
  };
  struct Flag {
    // A set that finds the flag raised holds its pipe until a wait has lowered it.
    std::vector<Raised> raised;
    bool reserved = false;
  };

  struct Mutex {
    std::optional<Signal> unlocked;
    std::optional<Call> holder;
    bool reserved = false;
  };

  // The host can go on, but the chip would not.
  void hang(const Call& call, Fault fault);
  Mutex& mutex(const Call& call, int id);
  Flag& flag(const Call& call, Event event, int id);

  Core& core_;
  std::array<std::array<Flag, ids>, pipe_count * pipe_count> flags_{};
  std::array<Mutex, 32> mutexes_{};
};

}  // namespace ascsim::detail
