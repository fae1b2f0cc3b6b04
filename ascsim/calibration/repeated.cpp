// Small kernels on halves, launched back to back on a chip with 40 vector cores at 1650 MHz.

#include <algorithm>
#include <array>
#include <utility>

#include "queues.h"

namespace calibration {
namespace {

using Halves = LocalTensor<half>;

constexpr uint32_t tile = 8192;
constexpr int most_blocks = 20;

Row warm(const std::string& kernel, int batch, int blocks, std::int64_t halves,
         const decltype(Row::kernel)& body) {
  const ascsim::Options options{.auto_sync = true, .start = ascsim::Start::warm, .clock_mhz = 1650};
  return {
      kernel + "_b" + std::to_string(batch) + "_a2", blocks, 2 * halves, body, 1, options, "910b3"};
}

/// All blocks but the last have the same number of tiles.
std::pair<std::int64_t, std::int64_t> own_tiles(std::int64_t tiles) {
  const std::int64_t each = (tiles - 1) / GetBlockNum() + 1;
  return {each * GetBlockIdx(), std::min(tiles, each * (GetBlockIdx() + 1))};
}

/// The inputs lie one after another in x. `counts` has the elements of each in a tile.
template <std::size_t n, class Compute>
Row by_tiles(const std::string& kernel, int batch, std::int64_t tiles,
             std::array<uint32_t, n> counts, bool has_scratch, Compute compute) {
  const auto each = static_cast<int>((tiles - 1) / most_blocks + 1);
  const auto blocks = static_cast<int>((tiles - 1) / each + 1);
  return warm(kernel, batch, blocks, n * tiles * tile, [=](GM_ADDR x, GM_ADDR, GM_ADDR y) {
    TPipe pipe;
    std::array<Inlet<half>, n> inlets;
    Outlet<half> outlet;
    for (std::size_t k = 0; k < n; ++k) inlets[k].open(pipe, 2, counts[k]);
    const Halves work = has_scratch ? scratch<half>(pipe, tile) : Halves();
    outlet.open(pipe, 2, tile);
    for (auto [i, end] = own_tiles(tiles); i < end; ++i) {
      for (std::size_t k = 0; k < n; ++k) {
        inlets[k].request(global<half>(x)[k * tiles * tile + i * counts[k]], counts[k]);
      }
      std::array<Halves, n> in;
      for (std::size_t k = 0; k < n; ++k) in[k] = inlets[k].take();
      compute(outlet.take(), in, work);
      outlet.finish();
      for (Inlet<half>& inlet : inlets) inlet.give_back();
      outlet.send(global<half>(y)[i * tile], tile);
    }
  });
}

void relu(const Halves& y, const std::array<Halves, 1>& in, const Halves& /*work*/) {
  Relu(y, in[0], tile);
}

void sum_of_four(const Halves& y, const std::array<Halves, 4>& in, const Halves& work) {
  Add(work, in[0], in[1], tile);
  Add(work, work, in[2], tile);
  Add(y, work, in[3], tile);
}

constexpr uint32_t divided_width = 256;

void divide_rows(const Halves& y, const std::array<Halves, 2>& in, const Halves& /*work*/) {
  for (uint32_t at = 0; at < tile; at += divided_width) {
    Duplicate(y[at], in[1].GetValue(at / divided_width), divided_width);
    Div(y[at], in[0][at], y[at], divided_width);
  }
}

/// A copy in, a sum and a copy out of two bytes, for each row.
Row row_sums(int batch) {
  constexpr uint32_t width = 384;
  const std::int64_t rows = std::int64_t{256} * batch;
  return warm("reduce_sum", batch, most_blocks, rows * width, [=](GM_ADDR x, GM_ADDR, GM_ADDR y) {
    TPipe pipe;
    Inlet<half> inlet;
    Outlet<half> outlet;
    inlet.open(pipe, 2, width);
    outlet.open(pipe, 2, 1);
    const Halves work = scratch<half>(pipe, width);
    const auto first = [&](std::int64_t block) { return rows * block / most_blocks; };
    for (std::int64_t row = first(GetBlockIdx()); row < first(GetBlockIdx() + 1); ++row) {
      inlet.request(global<half>(x)[row * width], width);
      const Halves in = inlet.take();
      ReduceSum(outlet.take(), in, work, width);
      outlet.finish();
      inlet.give_back();
      outlet.send(global<half>(y)[row], 1);
    }
  });
}

}  // namespace

Rows repeated_rows() {
  Rows rows;
  for (int batch = 1; batch <= 64; batch *= 2) {
    const std::int64_t tiles = std::int64_t{12} * batch;
    rows.push_back(by_tiles<1>("relu", batch, tiles, {tile}, false, relu));
    rows.push_back(by_tiles<4>("add4", batch, tiles, {tile, tile, tile, tile}, true, sum_of_four));
    rows.push_back(
        by_tiles<2>("div", batch, 8 * tiles, {tile, tile / divided_width}, false, divide_rows));
    rows.push_back(row_sums(batch));
  }
  return rows;
}

}  // namespace calibration
