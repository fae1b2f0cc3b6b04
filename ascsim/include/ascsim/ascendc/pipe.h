// TPipe, and the queues and buffers that it gives UB to.
#pragma once

#include "ascsim/ascendc/sync.h"
#include "ascsim/ascendc/tensor.h"

ASCSIM_BEGIN_API

namespace sim {

// The event that hands a buffer on, as data moves from one position to another.
constexpr Event event_between(TPosition from, TPosition to) {
  if (from == TPosition::VECIN && to == TPosition::VECOUT) return {Pipe::mte2, Pipe::mte3};
  return {from == TPosition::GM ? Pipe::mte2 : Pipe::v, to == TPosition::GM ? Pipe::mte3 : Pipe::v};
}

}  // namespace sim

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
  static_assert(mask == 0, "ascsim has no TQueConfig");
  static_assert(src != TPosition::GM || dst != TPosition::GM, "a queue lives in UB");

 public:
  template <typename T>
  LocalTensor<T> AllocTensor(ASCSIM_SITE) {
    static_assert(depth != 0, "a queue of depth 0 takes the tensor as an argument");
    return tensor<T>(sim::alloc_tensor(ASCSIM_CALL, id_));
  }
  template <typename T>
  void AllocTensor(LocalTensor<T>& input, ASCSIM_SITE) {
    static_assert(depth == 0, "only a queue of depth 0 takes the tensor as an argument");
    input = tensor<T>(sim::alloc_tensor(ASCSIM_CALL, id_));
  }

  template <typename T>
  bool EnQue(const LocalTensor<T>& input, ASCSIM_SITE) {
    return EnQue<src, dst>(input, site);
  }
  template <TPosition srcUserPos, TPosition dstUserPos, typename T>
  bool EnQue(const LocalTensor<T>& input, ASCSIM_SITE) {
    sim::enqueue(ASCSIM_CALL, id_, sim::place(input), sim::event_between(srcUserPos, dstUserPos));
    return true;
  }

  template <typename T>
  LocalTensor<T> DeQue(ASCSIM_SITE) {
    static_assert(depth != 0, "a queue of depth 0 takes the tensor as an argument");
    return tensor<T>(sim::dequeue(ASCSIM_CALL, id_, nullptr));
  }
  template <TPosition srcUserPos, TPosition dstUserPos, typename T>
  LocalTensor<T> DeQue(ASCSIM_SITE) {
    return DeQue<T>(site);
  }
  template <typename T>
  void DeQue(LocalTensor<T>& input, ASCSIM_SITE) {
    static_assert(depth == 0, "only a queue of depth 0 takes the tensor as an argument");
    sim::dequeue(ASCSIM_CALL, id_, &sim::place(input));
  }

  template <typename T>
  void FreeTensor(LocalTensor<T>& input, ASCSIM_SITE) {
    sim::free_tensor(ASCSIM_CALL, id_, sim::place(input));
  }
  void FreeAllEvent(ASCSIM_SITE) { sim::free_events(ASCSIM_CALL, id_); }

  int32_t GetTensorCountInQue(ASCSIM_SITE) { return sim::queue_state(ASCSIM_CALL, id_).enqueued; }
  bool HasTensorInQue(ASCSIM_SITE) { return GetTensorCountInQue(site) > 0; }
  bool VacantInQue(ASCSIM_SITE) { return GetTensorCountInQue(site) < depth; }
  bool HasIdleBuffer(ASCSIM_SITE) { return sim::queue_state(ASCSIM_CALL, id_).idle > 0; }

 private:
  friend class TPipe;

  template <typename T>
  static LocalTensor<T> tensor(const sim::Local& place) {
    return sim::Inside::make<LocalTensor<T>>(place, src == TPosition::GM ? dst : src);
  }

  sim::QueueId id_;
};

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue : public TQueBind<pos == TPosition::VECIN ? TPosition::GM : pos,
                             pos == TPosition::VECOUT ? TPosition::GM : pos, depth, mask> {};

template <TPosition pos = TPosition::LCM>
class TBuf {
 public:
  template <typename T>
  LocalTensor<T> Get(ASCSIM_SITE) {
    return part<T>(ASCSIM_CALL, 0, place_.end - place_.address);
  }
  template <typename T>
  LocalTensor<T> Get(uint32_t len, ASCSIM_SITE) {
    return part<T>(ASCSIM_CALL, 0, len * sizeof(T));
  }
  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset, ASCSIM_SITE) {
    return part<T>(ASCSIM_CALL, bufOffset, size * sizeof(T));
  }

 private:
  friend class TPipe;

  template <typename T>
  LocalTensor<T> part(const sim::Call& call, int64_t offset, int64_t bytes) {
    auto tensor =
        sim::Inside::make<LocalTensor<T>>(sim::part_of_buffer(call, place_, offset, bytes), pos);
    tensor.SetSize(bytes / sizeof(T));
    return tensor;
  }

  sim::Local place_;
};

// NOLINTBEGIN(readability-convert-member-functions-to-static): the core holds a TPipe's state.
class TPipe {
 public:
  TPipe(ASCSIM_SITE) : site_(site) { sim::open_pipe(ASCSIM_CALL, this, true); }
  TPipe(const TPipe&) = delete;
  TPipe& operator=(const TPipe&) = delete;
  ~TPipe() {
    if (sim::current_pipe() == this) sim::close_pipe(site_.call("~TPipe"), true);
  }

  void Init(ASCSIM_SITE) { sim::open_pipe(site.call("TPipe"), this, false); }
  void Reset(ASCSIM_SITE) { sim::reset_pipe(ASCSIM_CALL); }
  void Destroy(ASCSIM_SITE) { sim::close_pipe(ASCSIM_CALL, true); }
  void DestroyWithoutPipeAll(ASCSIM_SITE) { sim::close_pipe(ASCSIM_CALL, false); }

  template <TPosition src, TPosition dst, int32_t depth, auto mask>
  bool InitBuffer(TQueBind<src, dst, depth, mask>& que, sim::U8 num, sim::U32 len, ASCSIM_SITE) {
    const sim::Call call = ASCSIM_CALL;
    const int64_t count = num.checked(call, "num", 64, 1);
    que.id_ =
        sim::init_queue(call, sim::event_between(src, dst), depth, count, len.checked(call, "len"));
    return true;
  }
  template <TPosition pos>
  bool InitBuffer(TBuf<pos>& buf, sim::U32 len, ASCSIM_SITE) {
    buf.place_ = sim::init_buffer(ASCSIM_CALL, len.checked(ASCSIM_CALL, "len"));
    return true;
  }

  template <HardEvent evt>
  TEventID AllocEventID(ASCSIM_SITE) {
    return static_cast<TEventID>(sim::free_event_id(ASCSIM_CALL, sim::event_of(evt), true));
  }
  template <HardEvent evt>
  void ReleaseEventID(TEventID id, ASCSIM_SITE) {
    sim::release_event_id(ASCSIM_CALL, sim::event_of(evt), id);
  }
  template <HardEvent evt>
  TEventID FetchEventID(ASCSIM_SITE) {
    return FetchEventID(evt, site);
  }
  TEventID FetchEventID(HardEvent evt, ASCSIM_SITE) {
    return static_cast<TEventID>(sim::free_event_id(ASCSIM_CALL, sim::event_of(evt), false));
  }

 private:
  sim::Site site_;
};
// NOLINTEND(readability-convert-member-functions-to-static)

ASCSIM_END_API

inline namespace ASCSIM_ARCH {
inline AscendC::TPipe* GetTPipePtr() {
  return static_cast<AscendC::TPipe*>(ascsim::detail::current_pipe());
}
}  // namespace ASCSIM_ARCH
