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

class Allocator;

}  // namespace sim

// It only tunes the queue's own code.
struct TQueConfig {
  bool nd2nz = false;
  bool nz2nd = false;
  bool scmBlockGroup = false;
  uint32_t bufferLen = 0;
  uint32_t bufferNumber = 0;
  uint32_t consumerSize = 0;
  TPosition consumer[8] = {};  // NOLINT(modernize-avoid-c-arrays): as in CANN.
  bool enableStaticEvtId = false;
  bool enableLoopQueue = false;
};

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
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
  void DeQue(ASCSIM_SITE) { DeQue<uint8_t>(site); }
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
  void FreeTensor(const LocalTensor<T>& input, ASCSIM_SITE) {
    sim::free_tensor(ASCSIM_CALL, id_, sim::place(input));
  }
  void FreeAllEvent(ASCSIM_SITE) { sim::free_events(ASCSIM_CALL, id_); }

  int32_t GetTensorCountInQue(ASCSIM_SITE) { return sim::queue_state(ASCSIM_CALL, id_).enqueued; }
  bool HasTensorInQue(ASCSIM_SITE) { return GetTensorCountInQue(site) > 0; }
  bool VacantInQue(ASCSIM_SITE) { return GetTensorCountInQue(site) < depth; }
  bool HasIdleBuffer(ASCSIM_SITE) { return sim::queue_state(ASCSIM_CALL, id_).idle > 0; }

 private:
  friend class sim::Allocator;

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
    return part<T>(ASCSIM_CALL, 0, sim::bytes_of<T>(len));
  }
  template <typename T>
  LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset, ASCSIM_SITE) {
    return part<T>(ASCSIM_CALL, bufOffset, sim::bytes_of<T>(size));
  }

  // A TBuf can stand where a queue would, but orders nothing.
  template <typename T>
  LocalTensor<T> AllocTensor(ASCSIM_SITE) {
    return Get<T>(site);
  }
  template <typename T>
  LocalTensor<T> DeQue(ASCSIM_SITE) {
    return Get<T>(site);
  }
  template <typename T>
  void EnQue(const LocalTensor<T>& /*tensor*/) {}
  template <typename T>
  void FreeTensor(const LocalTensor<T>& /*tensor*/) {}

 private:
  friend class sim::Allocator;

  template <typename T>
  LocalTensor<T> part(const sim::Call& call, int64_t offset, int64_t bytes) {
    auto tensor =
        sim::Inside::make<LocalTensor<T>>(sim::part_of_buffer(call, place_, offset, bytes), pos);
    tensor.SetBufferLen(bytes);
    return tensor;
  }

  sim::Local place_;
};

namespace sim {

// What a TPipe and a TBufPool have in common.
class Allocator {
 public:
  template <TPosition src, TPosition dst, int32_t depth, auto mask>
  bool InitBuffer(TQueBind<src, dst, depth, mask>& que, U8 num, U32 len, ASCSIM_SITE) {
    if constexpr (!is_in_ub(src == TPosition::GM ? dst : src)) ASCSIM_LACKS(InitBuffer of the cube);
    const Call call = ASCSIM_CALL;
    const int64_t count = num.checked(call, "num", 64, 1);
    que.id_ =
        init_queue(call, pool_, event_between(src, dst), depth, count, len.checked(call, "len"));
    return true;
  }
  template <TPosition pos>
  bool InitBuffer(TBuf<pos>& buf, U32 len, ASCSIM_SITE) {
    if constexpr (!is_in_ub(pos)) ASCSIM_LACKS(InitBuffer of the cube);
    buf.place_ = init_buffer(ASCSIM_CALL, pool_, len.checked(ASCSIM_CALL, "len"));
    return true;
  }

  bool InitBufPool(Allocator& bufPool, U32 len, ASCSIM_SITE) const {
    bufPool.pool_ = init_pool(ASCSIM_CALL, pool_, len.checked(ASCSIM_CALL, "len"), nullptr);
    return true;
  }
  bool InitBufPool(Allocator& bufPool, U32 len, const Allocator& shareBuf, ASCSIM_SITE) const {
    bufPool.pool_ = init_pool(ASCSIM_CALL, pool_, len.checked(ASCSIM_CALL, "len"), &shareBuf.pool_);
    return true;
  }

 protected:
  PoolId pool_;
};

}  // namespace sim

template <TPosition pos, uint32_t bufIDSize = 4>
class TBufPool : public sim::Allocator {
 public:
  void Reset(ASCSIM_SITE) { sim::reset_pool(ASCSIM_CALL, pool_); }
};

// NOLINTBEGIN(readability-convert-member-functions-to-static): the core holds a TPipe's state.
class TPipe : public sim::Allocator {
 public:
  TPipe(ASCSIM_SITE) : site_(site) {
    pool_.index = 0;
    sim::open_pipe(ASCSIM_CALL, this, true);
  }
  TPipe(const TPipe&) = default;
  TPipe& operator=(const TPipe&) = default;
  ~TPipe() {
    if (sim::current_pipe() == this) sim::close_pipe(site_.call("~TPipe"), true);
  }

  void Init(ASCSIM_SITE) { sim::open_pipe(site.call("TPipe"), this, false); }
  void Reset(ASCSIM_SITE) { sim::reset_pipe(ASCSIM_CALL); }
  void Destroy(ASCSIM_SITE) { sim::close_pipe(ASCSIM_CALL, true); }
  void DestroyWithoutPipeAll(ASCSIM_SITE) { sim::close_pipe(ASCSIM_CALL, false); }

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

template <typename T, TPosition pos>
bool PopStackBuffer(LocalTensor<T>& popLocal, ASCSIM_SITE) {
  popLocal = sim::Inside::make<LocalTensor<T>>(sim::stack_buffer(ASCSIM_CALL), pos);
  return true;
}

ASCSIM_END_API

inline namespace ASCSIM_ARCH {
inline AscendC::TPipe* GetTPipePtr() {
  return static_cast<AscendC::TPipe*>(ascsim::detail::current_pipe());
}
}  // namespace ASCSIM_ARCH
