// 8192 x 8192 halves from rows into columns of blocks, by tiles of 144 x 128. Each row of a tile is
// scattered in UB with a stride of 144 blocks, which meets one bank, or of 145.

#include <algorithm>

#include "rows.h"

namespace calibration {
namespace {

constexpr std::int64_t side = 8192;
constexpr std::int64_t height = 144;
constexpr std::int64_t width = 128;
constexpr std::int64_t per_block = 16;
constexpr int cores_across = 8;

#if __NPU_ARCH__ == 3510
__simd_vf__ void scatter_function(__ubuf__ half* to, __ubuf__ half* from, uint32_t rows,
                                  uint32_t stride) {
  Reg::RegTensor<half> values;
  Reg::MaskReg all = Reg::CreateMask<half>();
  for (uint32_t row = 0; row < rows; ++row) {
    Reg::LoadAlign(values, from + row * width);
    Reg::StoreAlign<half, Reg::DataCopyMode::DATA_BLOCK_COPY>(to + row * per_block, values, stride,
                                                              all);
  }
}
#endif

void scatter(const LocalTensor<half>& to, const LocalTensor<half>& from, uint32_t rows,
             uint16_t stride) {
#if __NPU_ARCH__ == 3510
  asc_vf_call<scatter_function>(to.GetPhyAddr(), from.GetPhyAddr(), rows, stride);
#else
  Copy(to, from, width, rows, CopyRepeatParams(stride, 1, 1, 8));
#endif
}

Row nd2nz(const std::string& variant, int shrink, uint16_t stride) {
  const std::int64_t columns = side / shrink;
  const auto kernel = [=](GM_ADDR x, GM_ADDR y, GM_ADDR) {
    const auto first_row = [](std::int64_t band) {
      return side * band / (all_cores / cores_across);
    };
    const std::int64_t top = first_row(GetBlockIdx() / cores_across);
    const std::int64_t own_rows = first_row(GetBlockIdx() / cores_across + 1) - top;
    const std::int64_t across = columns / cores_across / width;
    const auto row = [&](std::int64_t i) { return top + i / across * height; };
    const auto rows = [&](std::int64_t i) { return std::min(height, top + own_rows - row(i)); };
    const auto column = [&](std::int64_t i) {
      return (GetBlockIdx() % cores_across * across + i % across) * width;
    };
    const auto slot = [](int which) { return local<half>(which * 37376, (height + 1) * width); };
    pipeline(
        ((own_rows - 1) / height + 1) * across, 2,
        [&](std::int64_t i, int b) {
          DataCopy(slot(b), global<half>(x)[row(i) * columns + column(i)],
                   DataCopyParams(rows(i), width / per_block, (columns - width) / per_block, 0));
        },
        [&](std::int64_t i, int b) { scatter(slot(2 + b), slot(b), rows(i), stride); },
        [&](std::int64_t i, int b) {
          DataCopy(global<half>(y)[column(i) * side + row(i) * per_block], slot(2 + b),
                   DataCopyParams(width / per_block, rows(i), stride - rows(i), side - rows(i)));
        });
  };
  return {id_of("nd2nz", variant), all_cores, side * columns * 2, kernel, shrink};
}

}  // namespace

Rows nd2nz_rows(int shrink) { return {nd2nz("1", shrink, height), nd2nz("2", shrink, height + 1)}; }

}  // namespace calibration
