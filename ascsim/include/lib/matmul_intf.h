// Matmul, which runs on the cube, and so is declared but not simulated.
#pragma once

#include "kernel_operator.h"

enum class CubeFormat : uint8_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class LayoutMode : uint8_t { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };

struct MatmulConfig {};
template <typename... Args>
constexpr MatmulConfig GetNormalConfig(const Args&... /*settings*/) {
  return {};
}
template <typename... Args>
constexpr MatmulConfig GetMDLConfig(const Args&... /*settings*/) {
  return {};
}
inline constexpr MatmulConfig CFG_NORM{};
inline constexpr MatmulConfig CFG_MDL{};

ASCSIM_BEGIN_API

template <TPosition position, CubeFormat cube_format, typename Element, bool transposed = false,
          LayoutMode layout = LayoutMode::NONE, bool is_shared = false>
struct MatmulType {
  using T = Element;
  static constexpr TPosition pos = position;
  static constexpr CubeFormat format = cube_format;
  static constexpr bool isTrans = transposed;
};

// NOLINTBEGIN(readability-convert-member-functions-to-static)
template <typename A, typename B, typename C, typename Bias = C, const auto& config = CFG_NORM,
          typename... More>
struct Matmul {
  ASCSIM_UNSIMULATED(Init)
  ASCSIM_UNSIMULATED(SetSubBlockIdx)
  ASCSIM_UNSIMULATED(SetOrgShape)
  ASCSIM_UNSIMULATED(SetSingleShape)
  ASCSIM_UNSIMULATED(SetTail)
  ASCSIM_UNSIMULATED(SetTensorA)
  ASCSIM_UNSIMULATED(SetTensorB)
  ASCSIM_UNSIMULATED(SetBias)
  ASCSIM_UNSIMULATED(ClearBias)
  ASCSIM_UNSIMULATED(DisableBias)
  ASCSIM_UNSIMULATED(SetQuantVector)
  ASCSIM_UNSIMULATED(SetQuantScalar)
  ASCSIM_UNSIMULATED(SetWorkspace)
  ASCSIM_UNSIMULATED(SetLocalWorkspace)
  ASCSIM_UNSIMULATED(SetHF32)
  ASCSIM_UNSIMULATED(Iterate)
  ASCSIM_UNSIMULATED(IterateAll)
  ASCSIM_UNSIMULATED(IterateBatch)
  ASCSIM_UNSIMULATED(WaitIterateAll)
  ASCSIM_UNSIMULATED(GetTensorC)
  ASCSIM_UNSIMULATED(End)
};
// NOLINTEND(readability-convert-member-functions-to-static)

template <typename A, typename B, typename C, typename Bias = C, const auto& config = CFG_NORM,
          typename... More>
using MatmulImpl = Matmul<A, B, C, Bias, config>;

ASCSIM_END_API

namespace matmul {
using namespace AscendC;
}

#define REGIST_MATMUL_OBJ(...)                                                          \
  ::ascsim::detail::unsimulated(::AscendC::sim::Site::here().call("REGIST_MATMUL_OBJ"), \
                                "ascsim lacks REGIST_MATMUL_OBJ")
