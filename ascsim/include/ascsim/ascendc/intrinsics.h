// The compiler's own spellings of some calls, and the parts of CANN's implementation that kernels
// use.
#pragma once

#include "ascsim/ascendc/cores.h"
#include "ascsim/ascendc/data_copy.h"
#include "ascsim/ascendc/reduce.h"
#include "ascsim/ascendc/scalar.h"
#include "ascsim/ascendc/transpose.h"

ASCSIM_BEGIN_API

template <typename T>
void DataCopyGM2UBImpl(T* dst, const T* src, const DataCopyParams& params, ASCSIM_SITE) {
  sim::copy(ASCSIM_CALL, sim::tensor_at(ASCSIM_CALL, sim::bits_of(dst)), sim::global_at(src),
            sim::block_bursts(ASCSIM_CALL, params), {sizeof(T)});
}

template <typename T>
void DataCopyUB2GMImpl(T* dst, const T* src, const DataCopyParams& params, ASCSIM_SITE) {
  sim::copy(ASCSIM_CALL, sim::global_at(dst), sim::tensor_at(ASCSIM_CALL, sim::bits_of(src)),
            sim::block_bursts(ASCSIM_CALL, params), sizeof(T));
}

template <typename T>
void TransDataTo5HDImpl(T* const* dstList, T* const* srcList, const TransDataTo5HDParams& params,
                        ASCSIM_SITE) {
  const sim::Call call = ASCSIM_CALL;
  sim::transpose_rows<T>(
      call, params, [&](uint32_t row) { return sim::tensor_at(call, sim::bits_of(dstList[row])); },
      [&](uint32_t row) { return sim::tensor_at(call, sim::bits_of(srcList[row])); });
}

ASCSIM_END_API

inline namespace ASCSIM_ARCH {

inline int64_t get_block_idx() { return ascsim::detail::block_index(); }
inline int64_t get_block_num() { return ascsim::detail::block_count(); }
inline int64_t get_subblockid() { return 0; }
inline int64_t get_subblockdim() { return 1; }

inline void pipe_barrier(pipe_t pipe, ASCSIM_SITE) {
  if (pipe == PIPE_ALL) ascsim::detail::barrier_all(ASCSIM_CALL);
  if (pipe < PIPE_ALL) {
    ascsim::detail::barrier(ASCSIM_CALL, static_cast<ascsim::detail::Pipe>(pipe));
  }
}

inline void set_flag(pipe_t from, pipe_t to, int32_t id, ASCSIM_SITE) {
  ascsim::detail::set_flag(ASCSIM_CALL, AscendC::sim::event_of(ASCSIM_CALL, from, to), id);
}
inline void wait_flag(pipe_t from, pipe_t to, int32_t id, ASCSIM_SITE) {
  ascsim::detail::wait_flag(ASCSIM_CALL, AscendC::sim::event_of(ASCSIM_CALL, from, to), id);
}

inline void set_mask_norm(ASCSIM_SITE) { AscendC::SetMaskNorm(site); }
inline void set_mask_count(ASCSIM_SITE) { AscendC::SetMaskCount(site); }
inline void set_vector_mask(uint64_t high, uint64_t low, ASCSIM_SITE) {
  AscendC::SetVectorMask<half>(high, low, site);
}
inline void set_atomic_none(ASCSIM_SITE) { AscendC::SetAtomicNone(site); }
inline int64_t get_acc_val(ASCSIM_SITE) { return AscendC::GetAccVal(site); }

constexpr int64_t bcnt0(uint64_t bits) { return AscendC::GetBitCount<0>(bits); }
constexpr int64_t bcnt1(uint64_t bits) { return AscendC::GetBitCount<1>(bits); }
constexpr int64_t clz(uint64_t bits) { return AscendC::CountLeadingZero(bits); }
constexpr int64_t sff0(uint64_t bits) { return AscendC::GetSFFValue<0>(bits); }
constexpr int64_t sff1(uint64_t bits) { return AscendC::GetSFFValue<1>(bits); }

}  // namespace ASCSIM_ARCH
