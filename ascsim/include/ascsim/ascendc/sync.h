// Events and barriers between the pipes of one core.
#pragma once

#include "ascsim/ascendc/language.h"
#include "ascsim/detail/control.h"

// The first four are in the order of ascsim::detail::Pipe.
enum pipe_t : uint8_t {
  PIPE_S,
  PIPE_V,
  PIPE_MTE2,
  PIPE_MTE3,
  PIPE_ALL,
  PIPE_M,
  PIPE_MTE1,
  PIPE_FIX
};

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
// NOLINTNEXTLINE(readability-enum-initial-value): the cube's have no digits.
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
  MTE2_MTE2 = 0x22,
  MTE2_MTE3 = 0x23,
  MTE3_S = 0x30,
  MTE3_V = 0x31,
  MTE3_MTE2 = 0x32,
  MTE3_MTE3 = 0x33,
  // clang-format off
  // Of the cube.
  MTE2_MTE1 = 0x80, MTE1_MTE2, MTE1_M, M_MTE1, M_V, V_M, MTE3_MTE1, MTE1_MTE3, MTE1_V, V_MTE1, MTE2_M,
  M_MTE2, M_FIX, FIX_M, M_S, FIX_S, MTE2_FIX, FIX_MTE2, FIX_MTE3, MTE1_FIX, FIX_MTE1, FIX_FIX, MAX,
  // clang-format on
};

enum class MemDsbT : uint8_t { ALL, DDR, UB, SEQ };

namespace sim {
constexpr Event event_of(HardEvent event) {
  const auto digits = static_cast<unsigned>(event);
  return {static_cast<Pipe>(digits / 16 % 4), static_cast<Pipe>(digits % 4)};
}

inline Event event_of(const Call& call, pipe_t from, pipe_t to) {
  if (from >= PIPE_ALL || to >= PIPE_ALL) unsimulated(call, "");
  return {static_cast<Pipe>(from), static_cast<Pipe>(to)};
}

}  // namespace sim

template <HardEvent event>
void SetFlag(int32_t eventID, ASCSIM_SITE) {
  if constexpr (event >= HardEvent::MTE2_MTE1) ASCSIM_LACKS(SetFlag of the cube);
  sim::set_flag(ASCSIM_CALL, sim::event_of(event), eventID);
}

template <HardEvent event>
void WaitFlag(int32_t eventID, ASCSIM_SITE) {
  if constexpr (event >= HardEvent::MTE2_MTE1) ASCSIM_LACKS(WaitFlag of the cube);
  sim::wait_flag(ASCSIM_CALL, sim::event_of(event), eventID);
}

template <pipe_t pipe>
void PipeBarrier(ASCSIM_SITE) {
  static_assert(pipe != PIPE_S, "the scalar pipe has no barrier: hardware keeps it in order");
  if constexpr (pipe == PIPE_ALL) {
    sim::barrier_all(ASCSIM_CALL);
  } else if constexpr (pipe < PIPE_ALL) {  // A vector core skips those of the cube.
    sim::barrier(ASCSIM_CALL, static_cast<sim::Pipe>(pipe));
  }
}

// Until the scalar pipe's own accesses have ended, as every other pipe then knows.
template <MemDsbT arg0>
void DataSyncBarrier(ASCSIM_SITE) {
  sim::barrier(ASCSIM_CALL, sim::Pipe::s);
}

#if __NPU_ARCH__ == 3510
using MutexID = uint8_t;

struct Mutex {
  template <pipe_t pipe>
  static void Lock(MutexID id, ASCSIM_SITE) {
    if constexpr (pipe < PIPE_ALL) {
      sim::lock_mutex(ASCSIM_CALL, static_cast<sim::Pipe>(pipe), id, true);
    }
  }
  template <pipe_t pipe>
  static void Unlock(MutexID id, ASCSIM_SITE) {
    if constexpr (pipe < PIPE_ALL) {
      sim::lock_mutex(ASCSIM_CALL, static_cast<sim::Pipe>(pipe), id, false);
    }
  }
};

inline MutexID AllocMutexID(ASCSIM_SITE) {
  return static_cast<MutexID>(sim::reserve_mutex(ASCSIM_CALL));
}
inline void ReleaseMutexID(MutexID id, ASCSIM_SITE) { sim::release_mutex(ASCSIM_CALL, id); }
#endif

template <pipe_t src, pipe_t dst>
class TQueSync {
  static_assert(src != dst && src != PIPE_ALL && dst != PIPE_ALL, "an event joins two pipes");
  static constexpr sim::Event event{static_cast<sim::Pipe>(src), static_cast<sim::Pipe>(dst)};

 public:
  void SetFlag(TEventID id, ASCSIM_SITE) { sim::set_flag(ASCSIM_CALL, event, id); }
  void WaitFlag(TEventID id, ASCSIM_SITE) { sim::wait_flag(ASCSIM_CALL, event, id); }
};

ASCSIM_END_API
