// The SIMT functions of 3510. Starting one stops the run, so nothing in its body is ever called.
#pragma once

#include "ascsim/ascendc/reg/registers.h"
#include "ascsim/ascendc/unsimulated.h"

ASCSIM_BEGIN_API

namespace Simt {

struct Dim3 {
  template <typename X = int, typename Y = int, typename Z = int>
  constexpr Dim3(X along_x = 1, Y along_y = 1, Z along_z = 1, ASCSIM_SITE)
      : x(along_x), y(along_y), z(along_z), where(site) {}
  uint32_t x, y, z;
  sim::Site where;
};

template <auto function, typename... Args>
void VF_CALL(const Dim3& threads, const Args&... /*arguments*/) {
  const sim::Site site = threads.where;
  ASCSIM_LACKS(a SIMT function);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define ASCSIM_SIMT_INDEX(Name) \
  template <int axis = 0>       \
  uint32_t Name(ASCSIM_SITE) {  \
    ASCSIM_LACKS(Name);         \
  }
// The result has the type of the first argument, or of what that points to.
#define ASCSIM_SIMT(Name)                                                                   \
  template <typename T, typename... Args>                                                   \
  std::remove_cv_t<std::remove_pointer_t<T>> Name(T /*first*/, const Args&... /*others*/) { \
    const auto site = ::AscendC::sim::Site::here();                                         \
    ASCSIM_LACKS(Name);                                                                     \
  }
// NOLINTEND(bugprone-macro-parentheses)
ASCSIM_SIMT_INDEX(GetThreadIdx)
ASCSIM_SIMT_INDEX(GetThreadNum)
ASCSIM_SIMT_INDEX(GetBlockIdx)
ASCSIM_SIMT_INDEX(GetBlockNum)
ASCSIM_SIMT_INDEX(ThreadBarrier)
ASCSIM_SIMT_INDEX(ThreadFence)
ASCSIM_SIMT(UintDiv)
ASCSIM_SIMT(AtomicAdd)
ASCSIM_SIMT(AtomicMax)
ASCSIM_SIMT(AtomicMin)
ASCSIM_SIMT(AtomicCas)
ASCSIM_SIMT(AtomicExch)
ASCSIM_SIMT(WarpShflSync)
ASCSIM_SIMT(Popc)
ASCSIM_SIMT(Abs)
ASCSIM_SIMT(Max)
ASCSIM_SIMT(Min)
ASCSIM_SIMT(Sin)
ASCSIM_SIMT(Cos)
ASCSIM_SIMT(Exp)
ASCSIM_SIMT(Log)
ASCSIM_SIMT(Sqrt)
ASCSIM_SIMT(Floor)
ASCSIM_SIMT(Ceil)
#undef ASCSIM_SIMT_INDEX

}  // namespace Simt

ASCSIM_END_API

// NOLINTBEGIN(bugprone-reserved-identifier): these are CANN's names.
#define __simt_vf__
#define __simt_callee__
#define __launch_bounds__(...)
// NOLINTEND(bugprone-reserved-identifier)
#define LAUNCH_BOUND(...)

using dim3 = AscendC::Simt::Dim3;
inline constexpr dim3 threadIdx{0, 0, 0}, blockIdx{0, 0, 0}, blockDim{}, gridDim{};

template <auto function, typename... Args>
void asc_vf_call(dim3 threads, Args&&... arguments) {
  AscendC::Simt::VF_CALL<function>(threads, arguments...);
}
