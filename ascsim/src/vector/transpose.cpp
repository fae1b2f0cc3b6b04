// TransDataTo5HD, and so Transpose of 16 x 16 elements.

#include "vector/repeats.h"

namespace ascsim::detail {
namespace {

constexpr int listed_blocks = 16;

// The source's row and column for an element of the destination's. Of 32-bit elements, two rows of
// the destination make one column; of 8-bit ones, only half of each row takes part.
std::pair<int, int> source_of(const BlockTranspose& transpose, int row, int column) {
  if (transpose.width == 4) return {row % 2 * 8 + column, row / 2};
  return {column, row + (transpose.width == 1 && transpose.src_high_half ? 16 : 0)};
}

}  // namespace

void transpose_blocks(const Call& call, const BlockTranspose& transpose) {
  Core& core = Core::enter(call);
  if (transpose.times == 0) return;
  const int width = transpose.width;
  const int columns = width == 4 ? 8 : 16;
  const int shift = width == 1 && transpose.dst_high_half ? 16 : 0;
  core.begin(call, Pipe::v, Op::rearrange, Type::u16, transpose.times);
  Port from(core, "src", transpose.src[0], Direction::reads);
  Port out(core, "dst", transpose.dst[0], Direction::writes);
  std::array<Vector, listed_blocks> rows{};
  Vector result{};
  for (std::int64_t repeat = 0; repeat < transpose.times; ++repeat) {
    // A single repeat starts one stride on, as CANN documents.
    const std::int64_t blocks = transpose.times == 1 ? block_bytes : repeat * block_bytes;
    for (int row = 0; row < listed_blocks; ++row) {
      from.move_to(transpose.src[row]);
      from.load(rows[row], 0, blocks * transpose.src_stride, block_bytes, repeat);
    }
    for (int row = 0; row < listed_blocks; ++row) {
      for (int column = 0; column < columns; ++column) {
        const auto [source, lane] = source_of(transpose, row, column);
        copy_lane(result, column, rows[source], lane, width);
      }
      out.move_to(transpose.dst[row]);
      out.store(result, 0, blocks * transpose.dst_stride + shift, columns * width, repeat);
    }
  }
  out.check_overlap(from, Sharing::any);
  core.issue();
}

}  // namespace ascsim::detail
