// Cores that work together: barriers, flags and atomics.
#pragma once

#include "ascsim/ascendc/sync.h"
#include "ascsim/ascendc/tensor.h"
#include "ascsim/detail/cooperation.h"

ASCSIM_BEGIN_API

namespace sim {

inline void barrier_of_cores(const Call& call, Channel::Of channel, int64_t cores) {
  barrier_all(call);
  post(call, {channel}, block_index(), Pipe::mte3);
  meet(call, {channel}, 0, cores, Pipe::s);
}

// Modes 2 and 4 join a vector core to its cube core.
template <uint8_t mode>
Channel flag_channel(const Call& call, int64_t id, ASCSIM_SITE) {
  if constexpr (mode > 1) ASCSIM_LACKS(a flag of the cube core);
  check_range(call, "flagId", id, 0, 15);
  return {mode == 0 ? Channel::Of::flag : Channel::Of::pair_flag, static_cast<int>(id)};
}

template <typename T>
T update(const Call& call, Atomic operation, T* address, T value, T expected = {}) {
  constexpr unsigned types = on_3510(set_of<int32_t, uint32_t, float> | long_ints);
  const uint64_t former = update_atomically(call, operation, require<T, types>(),
                                            global_at(address), bits_of(value), bits_of(expected));
  std::memcpy(&value, &former, sizeof value);
  return value;
}

constexpr unsigned atomic_types = floats | bf16 | signed_ints | set_of<int8_t>;

}  // namespace sim

template <bool isAIVOnly = true>
void SyncAll(ASCSIM_SITE) {
  if constexpr (!isAIVOnly) ASCSIM_LACKS(SyncAll with the cube);
  sim::barrier_of_cores(ASCSIM_CALL, sim::Channel::Of::all, sim::block_count());
}

template <bool isAIVOnly = true>
void SyncAll(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
             int32_t usedCores = 0, ASCSIM_SITE) {
  const int64_t cores = usedCores != 0 ? usedCores : sim::block_count();
  sim::use_flag_memory(ASCSIM_CALL, sim::place(gmWorkspace), cores, sim::block_index(),
                       sim::place(ubWorkspace), cores);
  sim::barrier_of_cores(ASCSIM_CALL, sim::Channel::Of::some, cores);
}

template <uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(uint16_t flagId, ASCSIM_SITE) {
  static_assert(pipe != PIPE_ALL, "a flag is set by one pipe");
  if constexpr (pipe == PIPE_S) {
    sim::check_range(ASCSIM_CALL, "pipe, which cannot be PIPE_S,", pipe, PIPE_V, PIPE_MTE3);
  }
  if constexpr (pipe > PIPE_ALL) ASCSIM_LACKS(a flag of the cube core);
  sim::post(ASCSIM_CALL, sim::flag_channel<modeId>(ASCSIM_CALL, flagId, site), sim::block_index(),
            static_cast<sim::Pipe>(pipe));
}

// On 2201 it stalls every pipe, and the mode is that with which this core has set the flag.
template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t flagId, ASCSIM_SITE) {
  const auto stalled =
      __NPU_ARCH__ == 3510 && pipe < PIPE_ALL ? static_cast<sim::Pipe>(pipe) : sim::Pipe::s;
  sim::meet_at_flag(ASCSIM_CALL, sim::flag_channel<modeId>(ASCSIM_CALL, flagId, site), stalled);
}

template <bool isAIVOnly = true>
void IBSet(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
           int32_t blockIdx, int32_t eventID, ASCSIM_SITE) {
  const int64_t slot = eventID * sim::block_count() + blockIdx;
  sim::use_flag_memory(ASCSIM_CALL, sim::place(gmWorkspace), slot + 1, slot,
                       sim::place(ubWorkspace), 1);
  sim::post(ASCSIM_CALL, {sim::Channel::Of::event, eventID}, blockIdx, sim::Pipe::mte3);
}

template <bool isAIVOnly = true>
void IBWait(const GlobalTensor<int32_t>& gmWorkspace, const LocalTensor<int32_t>& ubWorkspace,
            int32_t blockIdx, int32_t eventID, ASCSIM_SITE) {
  const int64_t slot = eventID * sim::block_count() + blockIdx;
  sim::use_flag_memory(ASCSIM_CALL, sim::place(gmWorkspace), slot + 1, {}, sim::place(ubWorkspace),
                       1);
  sim::meet(ASCSIM_CALL, {sim::Channel::Of::event, eventID}, blockIdx, blockIdx + 1, sim::Pipe::s);
}

inline void InitDetermineComputeWorkspace(GlobalTensor<int32_t>& gmWorkspace,
                                          LocalTensor<int32_t>& ubWorkspace, ASCSIM_SITE) {
  sim::use_flag_memory(ASCSIM_CALL, sim::place(gmWorkspace), sim::block_count(), {},
                       sim::place(ubWorkspace), 1);
}

inline void WaitPreBlock(GlobalTensor<int32_t>& /*gmWorkspace*/,
                         LocalTensor<int32_t>& /*ubWorkspace*/, ASCSIM_SITE) {
  sim::barrier_all(ASCSIM_CALL);
  sim::meet_previous(ASCSIM_CALL);
}

inline void NotifyNextBlock(GlobalTensor<int32_t>& /*gmWorkspace*/,
                            LocalTensor<int32_t>& /*ubWorkspace*/, ASCSIM_SITE) {
  sim::barrier_all(ASCSIM_CALL);
  sim::post(ASCSIM_CALL, {sim::Channel::Of::sequence}, sim::block_index(), sim::Pipe::mte3);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define ASCSIM_ATOMIC(Name, operation)                                       \
  template <typename T>                                                      \
  void SetAtomic##Name(ASCSIM_SITE) {                                        \
    sim::set_atomic_mode(ASCSIM_CALL, sim::require<T, sim::atomic_types>(),  \
                         sim::Atomic::operation);                            \
  }                                                                          \
  template <typename T>                                                      \
  T Atomic##Name(T* address, sim::Given<T> value, ASCSIM_SITE) {             \
    return sim::update(ASCSIM_CALL, sim::Atomic::operation, address, value); \
  }
// NOLINTEND(bugprone-macro-parentheses)
ASCSIM_ATOMIC(Add, add)
ASCSIM_ATOMIC(Max, max)
ASCSIM_ATOMIC(Min, min)
#undef ASCSIM_ATOMIC

template <typename T>
T AtomicExch(T* address, sim::Given<T> value, ASCSIM_SITE) {
  return sim::update(ASCSIM_CALL, sim::Atomic::exchange, address, value);
}

template <typename T>
T AtomicCas(T* address, sim::Given<T> value1, sim::Given<T> value2, ASCSIM_SITE) {
  return sim::update(ASCSIM_CALL, sim::Atomic::compare_exchange, address, value2, value1);
}

template <typename T>
void SetAtomicType(ASCSIM_SITE) {
  sim::set_atomic_mode(ASCSIM_CALL, sim::require<T, sim::atomic_types>(), std::nullopt);
}

inline void DisableDmaAtomic(ASCSIM_SITE) {
  sim::set_atomic_mode(ASCSIM_CALL, sim::Type::other, std::nullopt);
}
inline void SetAtomicNone(ASCSIM_SITE) {
  sim::set_atomic_mode(ASCSIM_CALL, sim::Type::other, std::nullopt);
}

ASCSIM_END_API
