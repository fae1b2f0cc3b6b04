// Tiles of a matrix of halves, copied into one UB buffer with nothing between the copies.

#include <algorithm>

#include "rows.h"

namespace calibration {
namespace {

struct Shape {
  std::int64_t rows;
  std::int64_t columns;
};

/// The tiles of a band of rows, from one column to another.
void copy_band(const GlobalTensor<half>& matrix, std::int64_t pitch, Shape tile, std::int64_t row,
               std::int64_t first, std::int64_t end) {
  const auto buffer = local<half>(0, tile.rows * tile.columns);
  for (std::int64_t column = first; column < end; column += tile.columns) {
    const std::int64_t width = std::min(tile.columns, end - column);
    const DataCopyExtParams bursts(tile.rows, width * sizeof(half), (pitch - width) * sizeof(half),
                                   0, 0);
    DataCopyPad(buffer, matrix[row * pitch + column], bursts, DataCopyPadExtParams<half>());
  }
}

/// Each core has rows of its own, and reads each part of the columns some times before the next.
Row split(const std::string& id, int shrink, Shape tile, int times = 1, int parts = 1,
          std::int64_t short_by = 0) {
  constexpr std::int64_t own = 12288 / all_cores;
  const std::int64_t columns = 12288 / shrink - short_by;
  const auto kernel = [=](GM_ADDR x, GM_ADDR, GM_ADDR) {
    for (int pass = 0; pass < parts * times; ++pass) {
      const int part = pass / times;
      for (std::int64_t row = 0; row < own; row += tile.rows) {
        copy_band(global<half>(x), columns, tile, GetBlockIdx() * own + row, columns * part / parts,
                  columns * (part + 1) / parts);
      }
    }
  };
  return {id, all_cores, own * all_cores * columns * 2, kernel, shrink};
}

/// Every core reads all of it, past L2. They drift apart as they go, so this cannot be shrunk.
Row shared(const std::string& id, bool is_rotated) {
  constexpr Shape tile{128, 64};
  constexpr std::int64_t columns = 512;
  const auto kernel = [=](GM_ADDR x, GM_ADDR, GM_ADDR) {
    for (int i = 0; i < all_cores; ++i) {
      const std::int64_t band = (i + (is_rotated ? GetBlockIdx() : 0)) % all_cores;
      copy_band(global<half>(x, false), columns, tile, band * tile.rows, 0, columns);
    }
  };
  return {id, all_cores, all_cores * tile.rows * columns * 2, kernel};
}

}  // namespace

Rows copy_rows(int shrink) {
  constexpr Shape wide{64, 1024};
  return {
      split(id_of("copy", "1"), shrink, {1, 64}), split(id_of("copy", "2"), shrink, {64, 64}),
      split(id_of("copy", "3"), shrink, wide),    split(id_of("copy", "4"), shrink, wide, 1, 1, 1),
      split(id_of("copy", "5"), shrink, wide, 4), split(id_of("copy", "6"), shrink, wide, 4, 4),
      shared(id_of("copy", "7"), false),          shared(id_of("copy", "8"), true),
#if __NPU_ARCH__ == 3510
      split("l2mode_950_1", shrink, wide, 4),     split("l2mode_950_2", shrink, wide, 4, 4),
#endif
  };
}

}  // namespace calibration
