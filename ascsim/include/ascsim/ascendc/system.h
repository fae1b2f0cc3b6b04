// Block indices, tiling data and keys, printing and assertions.
#pragma once

#include "ascsim/ascendc/language.h"
#include "ascsim/detail/control.h"

enum KernelMetaType : uint8_t { KERNEL_TYPE_AIV_ONLY = 0, KERNEL_TYPE_MIX_AIV_1_0 = 2 };

ASCSIM_BEGIN_API

inline int64_t GetBlockIdx() { return sim::block_index(); }
inline int64_t GetBlockNum() { return sim::block_count(); }
// As in any kernel that runs on vector cores alone.
inline int64_t GetSubBlockIdx() { return 0; }
inline int64_t GetSubBlockNum() { return 1; }
inline int64_t GetTaskRatio() { return 1; }

// As in CANN's CPU mode. On the chip, the first 16 MB are the system's.
inline GM_ADDR GetUserWorkspace(GM_ADDR workspace) { return workspace; }

inline void InitSocState(ASCSIM_SITE) { sim::reset_state(ASCSIM_CALL); }
[[noreturn]] inline void Trap(ASCSIM_SITE) { sim::trap(ASCSIM_CALL, nullptr); }

#if __NPU_ARCH__ == 3510
namespace sim {

template <int startBit, int endBit>
constexpr int control_bit() {
  static_assert(startBit == endBit && (startBit == 59 || startBit == 60),
                "of the CTRL register, ascsim has bits 59 and 60 only");
  return startBit;
}

}  // namespace sim

template <int8_t startBit, int8_t endBit>
void SetCtrlSpr(int64_t value, ASCSIM_SITE) {
  sim::set_control_bit(ASCSIM_CALL, sim::control_bit<startBit, endBit>(), value);
}

template <int8_t startBit, int8_t endBit>
int64_t GetCtrlSpr(ASCSIM_SITE) {
  return sim::get_control_bit(ASCSIM_CALL, sim::control_bit<startBit, endBit>()) ? 1 : 0;
}

template <int8_t startBit, int8_t endBit>
void ResetCtrlSpr(ASCSIM_SITE) {
  sim::reset_control_bit(ASCSIM_CALL, sim::control_bit<startBit, endBit>());
}
#endif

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

template <typename T>
T read_tiling(const void* from, ASCSIM_SITE) {
  static_assert(std::is_trivially_copyable_v<T>, "tiling data must be a plain struct");
  const auto address = reinterpret_cast<std::uintptr_t>(from);
  T tiling;
  get_tiling_data(site.call("GET_TILING_DATA"), Global{address, address}, &tiling, sizeof(T));
  return tiling;
}

}  // namespace sim

template <typename... Args>
void printf(const char* format, Args&&... args) {
  sim::print(format, {sim::printable(args)...});
}

template <typename... Args>
void PRINTF(const char* format, Args&&... args) {
  sim::print(format, {sim::printable(args)...});
}

ASCSIM_END_API

constexpr AscendC::sim::BuiltinVariable<ascsim::detail::block_index> block_idx{};
constexpr AscendC::sim::BuiltinVariable<ascsim::detail::block_count> block_num{};

#define KERNEL_TASK_TYPE_DEFAULT(type) static_assert(std::is_same_v<decltype(type), KernelMetaType>)
#define KERNEL_TASK_TYPE(key, type) KERNEL_TASK_TYPE_DEFAULT(type)

#define TILING_KEY_VAR (::ascsim::detail::tiling_key())
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define REGISTER_TILING_DEFAULT(Type) using AscsimTilingData [[maybe_unused]] = Type
#ifndef GET_TILING_DATA_WITH_STRUCT
#define GET_TILING_DATA_WITH_STRUCT(Type, name, from) \
  [[maybe_unused]] const auto name = ::AscendC::sim::read_tiling<Type>(from)
#endif
#define GET_TILING_DATA_MEMBER(Type, member, name, from) \
  [[maybe_unused]] const auto name = ::AscendC::sim::read_tiling<Type>(from).member
// An operator's own tests often define it.
#ifndef GET_TILING_DATA
#define GET_TILING_DATA(name, from) GET_TILING_DATA_WITH_STRUCT(AscsimTilingData, name, from)
#endif
// NOLINTEND(bugprone-macro-parentheses)

#define ASCSIM_ASSERT(name, condition, ...) \
  ((condition) ? void()                     \
               : ::ascsim::detail::trap(::AscendC::sim::Site::here().call(name), #condition))
#define ASSERT(condition) ASCSIM_ASSERT("ASSERT", condition, )
#define ASCENDC_ASSERT(condition, behavior) ASCSIM_ASSERT("ASCENDC_ASSERT", condition, )
#define ascendc_assert(...) ASCSIM_ASSERT("ascendc_assert", __VA_ARGS__, )
