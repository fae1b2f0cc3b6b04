// Tiling data and keys, and the types of kernel.
#pragma once

#include "ascsim/ascendc/tensor.h"

// clang-format off
enum KernelMetaType : uint8_t {
  KERNEL_TYPE_AIV_ONLY, KERNEL_TYPE_AIC_ONLY, KERNEL_TYPE_MIX_AIV_1_0, KERNEL_TYPE_MIX_AIC_1_0,
  KERNEL_TYPE_MIX_AIC_1_1, KERNEL_TYPE_MIX_AIC_1_2, KERNEL_TYPE_AICORE, KERNEL_TYPE_VECTORCORE,
  KERNEL_TYPE_MIX_AICORE, KERNEL_TYPE_MIX_VECTOR_CORE,
};
// clang-format on

ASCSIM_BEGIN_API
namespace sim {

template <typename T>
void read_tiling_into(T& tiling, const void* from, ASCSIM_SITE) {
  get_tiling_data(site.call("GET_TILING_DATA"), global_at(from), static_cast<void*>(&tiling),
                  sizeof(T));
}

template <typename T>
T read_tiling(const void* from, ASCSIM_SITE) {
  T tiling;
  read_tiling_into(tiling, from, site);
  return tiling;
}

// Every block is a vector core here, so a key whose kernel type has a cube core cannot run.
template <KernelMetaType type>
bool require_vector_cores(bool applies, ASCSIM_SITE) {
  if constexpr (type == KERNEL_TYPE_AIC_ONLY ||
                (type >= KERNEL_TYPE_MIX_AIC_1_0 && type <= KERNEL_TYPE_MIX_AIC_1_2)) {
    if (applies) ASCSIM_LACKS(a kernel type with a cube core);
  }
  return applies;
}

}  // namespace sim
ASCSIM_END_API

#define KERNEL_TASK_TYPE_DEFAULT(type) ASCSIM_TYPE_ON_LINE(type, __LINE__)
#define ASCSIM_TYPE_ON_LINE(type, line) ASCSIM_TYPE_NUMBERED(type, line)
#define ASCSIM_TYPE_NUMBERED(type, number) \
  [[maybe_unused]] const bool ascsim_type##number = ::AscendC::sim::require_vector_cores<type>(true)
#define KERNEL_TASK_TYPE(key, type) ::AscendC::sim::require_vector_cores<type>(TILING_KEY_IS(key))

#define TILING_KEY_LIST(first, second) (TILING_KEY_IS(first) || TILING_KEY_IS(second))

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#ifndef ASCSIM_SURVEY
#define TILING_KEY_VAR (::ascsim::detail::tiling_key())
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#define REGISTER_TILING_DEFAULT(...) using AscsimTilingData [[maybe_unused]] = __VA_ARGS__
#define ASCSIM_TILING_DATA AscsimTilingData
// An operator's own tests often define this and the next.
#ifndef GET_TILING_DATA
#define GET_TILING_DATA(name, from) GET_TILING_DATA_WITH_STRUCT(ASCSIM_TILING_DATA, name, from)
#endif
#endif
#ifndef GET_TILING_DATA_WITH_STRUCT
#define GET_TILING_DATA_WITH_STRUCT(Type, name, from) \
  [[maybe_unused]] Type name = ::AscendC::sim::read_tiling<Type>(from);
#endif
#define GET_TILING_DATA_MEMBER(Type, member, name, from) \
  [[maybe_unused]] decltype(Type::member) name;          \
  ::AscendC::sim::read_tiling_into(name, &reinterpret_cast<const Type*>(from)->member);
#define __tiling_data_ptr__ const  // NOLINT(bugprone-reserved-identifier)
#define GET_TILING_DATA_PTR_WITH_STRUCT(Type, name, from) \
  GET_TILING_DATA_WITH_STRUCT(Type, name##Copy, from)     \
  [[maybe_unused]] Type* name = &name##Copy;
#define COPY_TILING_WITH_STRUCT(Type, from, name) [[maybe_unused]] const Type* name = from;
#define COPY_TILING_WITH_ARRAY(Type, count, from, name) \
  [[maybe_unused]] const auto* name = reinterpret_cast<const Type(*)[count]>(from);
// NOLINTEND(bugprone-macro-parentheses)

// These tell CANN's build the size of the data.
#define REGISTER_NONE_TILING
#define REGISTER_TILING_FOR_TILINGKEY(...)
