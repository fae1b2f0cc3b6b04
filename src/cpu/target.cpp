#include "cpu/cpu.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/target.cpp"
#include <hwy/foreach_target.h>
// Per-target headers follow foreach_target.h.
#include <hwy/highway.h>

namespace fusedops::cpu::HWY_NAMESPACE {
namespace {

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace fusedops::cpu::HWY_NAMESPACE

#if HWY_ONCE
namespace fusedops::cpu {

HWY_EXPORT(target_name);

const char* vector_target() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace fusedops::cpu
#endif
