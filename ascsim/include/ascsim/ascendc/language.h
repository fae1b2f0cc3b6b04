// What CANN's compiler adds to C++, and the constants and helpers that every kernel can count on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "ascsim/ascendc/half.h"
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
#define __global__
#define __vector__
#define __gm__
#define __ubuf__
// NOLINTEND(bugprone-reserved-identifier,modernize-macro-to-enum)

#define GM_ADDR __gm__ uint8_t*
#define ASCEND_IS_AIV (g_coreType == AscendC::AIV)
#define ASCEND_IS_AIC (g_coreType == AscendC::AIC)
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

ASCSIM_BEGIN_API

namespace sim {
using namespace ascsim::detail;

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

constexpr uint32_t ONE_BLK_SIZE = 32;
constexpr uint32_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint32_t MAX_REPEAT_TIMES = 255;
constexpr uint32_t DEFAULT_BLK_NUM = 8;
constexpr uint32_t DEFAULT_BLK_STRIDE = 1;
constexpr uint32_t DEFAULT_REPEAT_STRIDE = 8;
constexpr uint32_t HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr uint32_t B16_DATA_NUM_PER_BLOCK = 16;
constexpr uint32_t B32_DATA_NUM_PER_BLOCK = 8;
constexpr uint32_t B16_DATA_NUM_PER_REPEAT = 128;
constexpr uint32_t B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t TOTAL_UB_SIZE = ::ascsim::detail::ub_of(__NPU_ARCH__).addressable;

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
#if __NPU_ARCH__ == 3510
constexpr uint32_t VECTOR_REG_WIDTH = 256;
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
#endif

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return DivCeil(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }

constexpr float Cast(const bfloat16_t& value) { return value; }
constexpr bfloat16_t Cast(const float& value) { return value; }
constexpr float ToFloat(const bfloat16_t& value) { return value; }
constexpr bfloat16_t ToBfloat16(const float& value) { return value; }

template <typename T, typename U>
using IsSameType = std::is_same<T, U>;
template <bool condition, typename T, typename U>
using Conditional = std::conditional<condition, T, U>;
template <typename T, typename... Types>
constexpr bool SupportType() {
  return (std::is_same_v<T, Types> || ...);
}

namespace Std {
using std::conditional;
using std::conditional_t;
using std::enable_if;
using std::enable_if_t;
using std::is_same;
using std::is_same_v;
}  // namespace Std

ASCSIM_END_API

constexpr int32_t g_coreType = AscendC::AIV;
