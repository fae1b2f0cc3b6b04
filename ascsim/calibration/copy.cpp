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
Row split(const std::string& id, Shape tile, std::int64_t columns = 12288, int times = 1,
          int parts = 1) {
  constexpr std::int64_t rows = 12288;
  return {id, all_cores, rows * columns * 2, [=](GM_ADDR x, GM_ADDR, GM_ADDR) {
            const std::int64_t own = rows / all_cores;
            for (int pass = 0; pass < parts * times; ++pass) {
              const int part = pass / times;
              for (std::int64_t row = 0; row < own; row += tile.rows) {
                copy_band(global<half>(x), columns, tile, GetBlockIdx() * own + row,
                          columns * part / parts, columns * (part + 1) / parts);
              }
            }
          }};
}

/// Every core reads all of it, past L2.
Row shared(const std::string& id, bool is_rotated) {
  constexpr Shape tile{128, 64};
  constexpr std::int64_t columns = 512;
  return {id, all_cores, all_cores * tile.rows * columns * 2, [=](GM_ADDR x, GM_ADDR, GM_ADDR) {
            for (int i = 0; i < all_cores; ++i) {
              const std::int64_t band = (i + (is_rotated ? GetBlockIdx() : 0)) % all_cores;
              copy_band(global<half>(x, false), columns, tile, band * tile.rows, 0, columns);
            }
          }};
}

}  // namespace

Rows copy_rows() {
  constexpr Shape wide{64, 1024};
  return {
      split(id_of("copy", "1"), {1, 64}),        split(id_of("copy", "2"), {64, 64}),
      split(id_of("copy", "3"), wide),           split(id_of("copy", "4"), wide, 12287),
      split(id_of("copy", "5"), wide, 12288, 4), split(id_of("copy", "6"), wide, 12288, 4, 4),
      shared(id_of("copy", "7"), false),         shared(id_of("copy", "8"), true),
#if __NPU_ARCH__ == 3510
      split("l2mode_950_1", wide, 12288, 4),     split("l2mode_950_2", wide, 12288, 4, 4),
#endif
  };
}

}  // namespace calibration
