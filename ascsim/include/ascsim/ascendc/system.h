// Block indices, the control register, printing and assertions.
#pragma once

#include "ascsim/ascendc/language.h"
#include "ascsim/detail/control.h"

ASCSIM_BEGIN_API

inline int64_t GetBlockIdx() { return sim::block_index(); }
inline int64_t GetBlockNum() { return sim::block_count(); }
// As in any kernel that runs on vector cores alone.
inline int64_t GetSubBlockIdx() { return 0; }
inline int64_t GetSubBlockNum() { return 1; }
inline int64_t GetTaskRatio() { return 1; }
inline int64_t GetTaskRation() { return 1; }
inline int64_t GetSystemCycle(ASCSIM_SITE) { ASCSIM_LACKS(GetSystemCycle); }

// As in CANN's CPU mode. On the chip, the first 16 MB are the system's.
inline GM_ADDR GetUserWorkspace(GM_ADDR workspace) { return workspace; }
inline GM_ADDR GetSysWorkSpacePtr() { return sim::system_workspace(); }
inline void SetSysWorkspaceForce(GM_ADDR workspace) { sim::system_workspace() = workspace; }
inline void SetSysWorkspace(GM_ADDR workspace) {
  if (GetSysWorkSpacePtr() == nullptr) SetSysWorkspaceForce(workspace);
}

// These overlap one kernel with the next, and so mean nothing in a launch of one.
inline void SetNextTaskStart() {}
inline void WaitPreTaskEnd() {}

inline void InitSocState(ASCSIM_SITE) { sim::reset_state(ASCSIM_CALL); }
[[noreturn]] inline void Trap(ASCSIM_SITE) { sim::trap(ASCSIM_CALL, nullptr); }

namespace sim {

template <int first, int last>
constexpr void require_control_bits() {
  constexpr bool is_of_3510 =
      (first == 6 && last == 8) || (first == 9 && last == 10) ||
      (first == last && (first == 50 || first == 53 || first == 59 || first == 60));
  static_assert((first == 48 && last == 48) || (__NPU_ARCH__ == 3510 && is_of_3510),
                "a vector core of this architecture has no such field in its CTRL register");
}

}  // namespace sim

template <int8_t startBit, int8_t endBit>
void SetCtrlSpr(int64_t value, ASCSIM_SITE) {
  sim::require_control_bits<startBit, endBit>();
  sim::set_control(ASCSIM_CALL, startBit, endBit, value);
}

template <int8_t startBit, int8_t endBit>
int64_t GetCtrlSpr(ASCSIM_SITE) {
  sim::require_control_bits<startBit, endBit>();
  return sim::get_control(ASCSIM_CALL, startBit, endBit);
}

template <int8_t startBit, int8_t endBit>
void ResetCtrlSpr(ASCSIM_SITE) {
  sim::require_control_bits<startBit, endBit>();
  sim::set_control(ASCSIM_CALL, startBit, endBit, std::nullopt);
}

// Each is the bit of the CTRL register that is clear when it saturates.
enum class SaturationMode : uint8_t { FLOAT = 48, CAST = 59 };

template <SaturationMode mode>
void SetSaturationFlag(bool enableSat, ASCSIM_SITE) {
  sim::set_control(ASCSIM_CALL, static_cast<int>(mode), static_cast<int>(mode), enableSat ? 0 : 1);
}

template <SaturationMode mode>
bool GetSaturationFlag(ASCSIM_SITE) {
  return sim::get_control(ASCSIM_CALL, static_cast<int>(mode), static_cast<int>(mode)) == 0;
}

namespace sim {

template <typename T>
PrintArgument printable(const T& value) {
  if constexpr (std::is_convertible_v<T, const char*>) {
    return static_cast<const char*>(value);
  } else if constexpr (std::is_pointer_v<T>) {
    return static_cast<const void*>(value);
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<long long>(value);
  } else if constexpr (!std::is_integral_v<decltype(+value)>) {
    return static_cast<double>(+value);
  } else if constexpr (std::is_signed_v<decltype(+value)>) {
    return static_cast<long long>(+value);
  } else {
    return static_cast<unsigned long long>(+value);
  }
}

template <int64_t (*read)()>
struct BuiltinVariable {
  operator int64_t() const { return read(); }
};

}  // namespace sim

template <typename... Args>
void printf(const char* format, Args&&... args) {
  sim::print(format, {sim::printable(args)...});
}

template <typename... Args>
void PRINTF(const char* format, Args&&... args) {
  sim::print(format, {sim::printable(args)...});
}

// These speak only to a tool on the host.
inline void PrintTimeStamp(uint32_t /*descId*/) {}
inline void MetricsProfStart() {}
inline void MetricsProfStop() {}
template <typename... Args>
void DumpAccChkPoint(const Args&... /*arguments*/) {}
template <typename... Args>
void DumpTensor(const Args&... /*arguments*/) {}

ASCSIM_END_API

using AscendC::GetSysWorkSpacePtr;  // NOLINT(misc-unused-using-decls)

constexpr AscendC::sim::BuiltinVariable<ascsim::detail::block_index> block_idx{};
constexpr AscendC::sim::BuiltinVariable<ascsim::detail::block_count> block_num{};

#define ASCSIM_ASSERT(name, condition, ...) \
  ((condition) ? void()                     \
               : ::ascsim::detail::trap(::AscendC::sim::Site::here().call(name), #condition))
#define ASSERT(condition) ASCSIM_ASSERT("ASSERT", condition, )
#define ASCENDC_ASSERT(condition, ...) ASCSIM_ASSERT("ASCENDC_ASSERT", condition, )
#define ASCENDC_DEBUG_ASSERT(condition, ...) ASCSIM_ASSERT("ASCENDC_DEBUG_ASSERT", condition, )
#define PRELOAD(length) \
  {                     \
  }
#define KERNEL_LOG(...) void()
#define ascendc_assert(...) ASCSIM_ASSERT("ascendc_assert", __VA_ARGS__, )
