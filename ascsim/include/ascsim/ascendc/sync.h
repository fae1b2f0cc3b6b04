// Events and barriers between the pipes of one core.
#pragma once

#include "ascsim/ascendc/language.h"
#include "ascsim/detail/control.h"

// The first four are in the order of ascsim::detail::Pipe.
enum pipe_t : uint8_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };

// NOLINTNEXTLINE(performance-enum-size): an id that is out of range must not wrap into it.
enum event_t : int32_t {
  EVENT_ID0,
  EVENT_ID1,
  EVENT_ID2,
  EVENT_ID3,
  EVENT_ID4,
  EVENT_ID5,
  EVENT_ID6,
  EVENT_ID7,
};

ASCSIM_BEGIN_API

using TEventID = int8_t;

// Two hexadecimal digits: the pipe that sets the flag, and the one that waits for it.
enum class HardEvent : uint8_t {
  S_V = 0x01,
  S_MTE2 = 0x02,
  S_MTE3 = 0x03,
  V_S = 0x10,
  V_V = 0x11,
  V_MTE2 = 0x12,
  V_MTE3 = 0x13,
  MTE2_S = 0x20,
  MTE2_V = 0x21,
  MTE2_MTE3 = 0x23,
  MTE3_S = 0x30,
  MTE3_V = 0x31,
  MTE3_MTE2 = 0x32,
};

namespace sim {
constexpr Event event_of(HardEvent event) {
  const auto digits = static_cast<unsigned>(event);
  return {static_cast<Pipe>(digits / 16), static_cast<Pipe>(digits % 16)};
}
}  // namespace sim

template <HardEvent event>
void SetFlag(int32_t eventID, ASCSIM_SITE) {
  sim::set_flag(ASCSIM_CALL, sim::event_of(event), eventID);
}

template <HardEvent event>
void WaitFlag(int32_t eventID, ASCSIM_SITE) {
  sim::wait_flag(ASCSIM_CALL, sim::event_of(event), eventID);
}

template <pipe_t pipe>
void PipeBarrier(ASCSIM_SITE) {
  static_assert(pipe != PIPE_S, "the scalar pipe has no barrier: hardware keeps it in order");
  if constexpr (pipe == PIPE_ALL) {
    sim::barrier_all(ASCSIM_CALL);
  } else {
    sim::barrier(ASCSIM_CALL, static_cast<sim::Pipe>(pipe));
  }
}

template <pipe_t src, pipe_t dst>
class TQueSync {
  static_assert(src != dst && src != PIPE_ALL && dst != PIPE_ALL, "an event joins two pipes");
  static constexpr sim::Event event{static_cast<sim::Pipe>(src), static_cast<sim::Pipe>(dst)};

 public:
  void SetFlag(TEventID id, ASCSIM_SITE) { sim::set_flag(ASCSIM_CALL, event, id); }
  void WaitFlag(TEventID id, ASCSIM_SITE) { sim::wait_flag(ASCSIM_CALL, event, id); }
};

ASCSIM_END_API
