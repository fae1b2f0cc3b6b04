// What tiling asks about the high-level calls: their workspace, and their own tiling data. The
// answers suit ascsim's versions of those calls, and are only near to CANN's.
#pragma once

#include <numeric>

#include "ascsim_host/platform.h"
#include "ascsim_host/tiling_data.h"
#include "ascsim_host/types.h"
#include "kernel_tiling/kernel_tiling.h"

namespace ge {

class Shape {
 public:
  Shape() = default;
  explicit Shape(std::vector<std::int64_t> extents) : extents_(std::move(extents)) {}

  [[nodiscard]] std::size_t GetDimNum() const { return extents_.size(); }
  [[nodiscard]] std::int64_t GetDim(std::size_t axis) const { return extents_.at(axis); }
  [[nodiscard]] std::vector<std::int64_t> GetDims() const { return extents_; }
  [[nodiscard]] std::int64_t GetShapeSize() const {
    return std::accumulate(extents_.begin(), extents_.end(), std::int64_t{1}, std::multiplies());
  }

 private:
  std::vector<std::int64_t> extents_;
};

}  // namespace ge

namespace ascsim::host {

// The kernel's struct, as a field of one that BEGIN_TILING_DATA_DEF declares.
template <typename Struct>
struct Nested : Struct {
  Nested() : Struct{} {}
};

inline std::uint32_t row_of(const ge::Shape& shape) { return shape.GetDim(shape.GetDimNum() - 1); }

// For so many floats, in whole repeats.
inline std::uint32_t room_for(std::int64_t floats) { return (floats + 63) / 64 * 256; }

}  // namespace ascsim::host

namespace optiling {
using SoftMaxTiling = ascsim::host::Nested<AscendC::tiling::SoftMaxTiling>;
using LayerNormSeparateTiling = ascsim::host::Nested<AscendC::tiling::LayerNormSeparateTiling>;
using TopkTiling = ascsim::host::Nested<AscendC::tiling::TopkTiling>;
}  // namespace optiling

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameters.
// On 2201 a call has so many floats of its own for each element. On 3510 those are in registers.
#define ASCSIM_WORKSPACE(Name, floats, ...)                                                      \
  inline bool Get##Name##MaxMinTmpSize(const ge::Shape& shape, __VA_ARGS__, std::uint32_t& most, \
                                       std::uint32_t& least) {                                   \
    const std::int64_t each = ascsim::host::chip.arch == NpuArch::DAV_2201 ? (floats) : 0;       \
    most = ascsim::host::room_for(each * shape.GetShapeSize());                                  \
    least = ascsim::host::room_for(each * 64);                                                   \
    return true;                                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace AscendC {

using TensorShape = ge::Shape;
enum class ReducePattern : std::uint8_t { AR, RA };

// NOLINTBEGIN(readability-named-parameter): CANN's sizes and switches, which these do not need.
ASCSIM_WORKSPACE(Sigmoid, 1, std::uint32_t, bool)
ASCSIM_WORKSPACE(Tanh, 2, std::uint32_t, bool)
ASCSIM_WORKSPACE(Erf, 4, std::uint32_t, bool)
ASCSIM_WORKSPACE(Exp, 3, std::uint32_t, bool)
ASCSIM_WORKSPACE(Log, 0, std::uint32_t, bool)
ASCSIM_WORKSPACE(Sin, 4, std::uint32_t, bool)
ASCSIM_WORKSPACE(Cos, 4, std::uint32_t, bool)
ASCSIM_WORKSPACE(Gelu, 3, std::uint32_t)
ASCSIM_WORKSPACE(AscendQuant, 1, std::uint32_t)
ASCSIM_WORKSPACE(Power, 4, const ge::Shape&, bool, std::uint32_t, bool)
ASCSIM_WORKSPACE(ReduceSum, 1, ge::DataType, ReducePattern, bool, bool)
ASCSIM_WORKSPACE(ReduceMax, 1, ge::DataType, ReducePattern, bool, bool)
ASCSIM_WORKSPACE(WelfordUpdate, 3, std::uint32_t, std::uint32_t, bool, bool)
ASCSIM_WORKSPACE(WelfordFinalize, 3, std::uint32_t, bool)
ASCSIM_WORKSPACE(LayerNorm, 3, std::uint32_t, bool, bool, bool)
ASCSIM_WORKSPACE(Normalize, 3, std::uint32_t, std::uint32_t, bool, bool, bool)
#undef ASCSIM_WORKSPACE

inline void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC&,
                                      const ge::Shape& from, const ge::Shape&, std::uint32_t, bool,
                                      std::uint32_t& most, std::uint32_t& least) {
  most = ascsim::host::room_for(8 * from.GetShapeSize());
  least = ascsim::host::room_for(1);
}

inline std::uint32_t GetSoftMaxMinTmpSize(const ge::Shape& shape, std::uint32_t, bool) {
  return ascsim::host::room_for(ascsim::host::row_of(shape)) + 288;  // And a repeat and a block.
}
inline std::uint32_t GetSoftMaxMaxTmpSize(const ge::Shape& shape, std::uint32_t width, bool) {
  return GetSoftMaxMinTmpSize(shape, width, false) *
         (shape.GetShapeSize() / ascsim::host::row_of(shape));
}
inline std::uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC&, std::uint32_t count,
                                    std::uint32_t) {
  return 8 * count;
}

// ascsim's calls take their shapes from their other arguments, but a kernel may read these.
inline void SoftMaxTilingFunc(const ge::Shape& shape, std::uint32_t, std::uint32_t,
                              tiling::SoftMaxTiling& data) {
  data.srcK = ascsim::host::row_of(shape);
  data.srcSize = shape.GetShapeSize();
  data.srcM = data.srcSize / data.srcK;
}
inline void GetLayerNormNDTilingInfo(const ge::Shape& shape, std::uint32_t, std::uint32_t, bool,
                                     bool, tiling::LayerNormSeparateTiling& data) {
  data.rLength = ascsim::host::row_of(shape);
  data.aLength = shape.GetShapeSize() / data.rLength;
}
// NOLINTEND(readability-named-parameter)

}  // namespace AscendC
