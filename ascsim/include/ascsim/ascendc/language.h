// What CANN's compiler adds to C++, and the constants and helpers that every kernel can count on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "ascsim/ascendc/elements.h"
#include "ascsim/ascendc/type_numbers.h"
#include "ascsim/detail/types.h"

// NOLINTBEGIN(bugprone-reserved-identifier,modernize-macro-to-enum): these are CANN's names.
// The inline namespace lets kernels of both architectures link into one program.
#if __NPU_ARCH__ == 2201
#define ASCSIM_ARCH arch2201
#define ASCSIM_BY_ARCH(on_2201, on_3510) (on_2201)
#define __CCE_AICORE__ 220
#define __DAV_C220_VEC__
#elif __NPU_ARCH__ == 3510
#define ASCSIM_ARCH arch3510
#define ASCSIM_BY_ARCH(on_2201, on_3510) (on_3510)
#define __CCE_AICORE__ 310
#define __DAV_C310__
#else
#error "Compile with the flags of ascsim-2201 or ascsim-3510, which define __NPU_ARCH__"
#endif

#define __aicore__
#ifndef ASCSIM_SURVEY
#define __global__
#endif
#define __vector__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __host__
#define __host_aicore__
#define __mix__(cube, vector)
#define __schedmode__(mode)
#define __forceinline__ inline
#define __BLOCK_LOCAL__ thread_local
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __sync_alias__
#define __no_simd_vf_fusion__
#define __DAV_VEC__
#define ASC_DEVKIT_MAJOR 9
#define ASC_DEVKIT_MINOR 1
// NOLINTEND(bugprone-reserved-identifier,modernize-macro-to-enum)

#define GM_ADDR __gm__ uint8_t*
// `ascsim build` compiles a kernel as CANN does for a chip, and not as it does for the CPU.
#ifdef ASCSIM_AS_ON_CHIP
#define ASCSIM_IF_KNOWN constexpr
#else
#define ASCSIM_IF_KNOWN
#endif
#define ASCEND_IS_AIV ASCSIM_IF_KNOWN(g_coreType == AscendC::AIV)
#define ASCEND_IS_AIC ASCSIM_IF_KNOWN(g_coreType == AscendC::AIC)
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#ifndef likely
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)
#endif

#define ASCSIM_BEGIN_API \
  namespace AscendC {    \
  inline namespace ASCSIM_ARCH {
#define ASCSIM_END_API \
  }                    \
  }

// Every call takes the kernel's file and line as a last, defaulted parameter.
#define ASCSIM_SITE ::AscendC::sim::Site site = ::AscendC::sim::Site::here()
#define ASCSIM_CALL site.call(__func__)
// Stops the run, at a call that is declared but not simulated.
#define ASCSIM_LACKS(Name) ::ascsim::detail::unsimulated(site.call(#Name), "ascsim lacks " #Name)

ASCSIM_BEGIN_API

namespace sim {
using namespace ascsim::detail;
using ascsim::detail::Round;  // And not the call of that name.

class Site {
 public:
  static constexpr Site here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return Site(file, line);
  }
  [[nodiscard]] constexpr Call call(const char* name) const {
    return {name, file_, line_, __NPU_ARCH__};
  }

 private:
  constexpr explicit Site(const char* file, int line) : file_(file), line_(line) {}
  const char* file_;
  int line_;
};
}  // namespace sim

constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

// With CANN's types, which kernels' templates deduce.
constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint8_t MAX_REPEAT_TIMES = 255;
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr int32_t DEFAULT_C0_SIZE = 32;
constexpr int32_t DEFAULT_BLOCK_SIZE = 256;
constexpr int32_t BLOCK_CUBE = 16;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t B8_DATA_NUM_PER_BLOCK = 32;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16;
constexpr uint8_t B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B8_DATA_NUM_PER_REPEAT = 256;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint8_t B16_BYTE_SIZE = 2;
constexpr uint8_t B32_BYTE_SIZE = 4;
constexpr uint8_t ONE_BYTE_BIT_SIZE = 8;
constexpr uint32_t ONE_BLK_HALF_NUM = 16;
constexpr uint32_t ONE_BLK_FLOAT_NUM = 8;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128;
constexpr uint32_t ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;
constexpr uint64_t FULL_MASK = ~uint64_t{0};
constexpr uint32_t F32_INF = 0x7F800000;
constexpr uint32_t F32_NEG_INF = 0xFF800000;
constexpr uint32_t F32_NAN = 0x7FC00000;
constexpr uint32_t TOTAL_UB_SIZE = ::ascsim::detail::ub_of(__NPU_ARCH__).addressable;

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
#if __NPU_ARCH__ == 3510
constexpr uint32_t VECTOR_REG_WIDTH = 256;
constexpr uint32_t VECTOR_REG_WIDTH_2XVL = 512;
constexpr uint32_t ONE_BLOCK_SIZE = 32;
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
#endif

template <typename T, typename... Types>
constexpr bool SupportType() {
  return (std::is_same_v<T, Types> || ...);
}

ASCSIM_END_API

constexpr int32_t g_coreType = AscendC::AIV;
