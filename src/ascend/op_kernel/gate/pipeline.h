#pragma once

// The pipeline of the elementwise operators. The scalar pipe only issues, so it runs ahead: while
// one tile is computed, the next is copied in and the last is copied out.

#include "../common/streams.h"
#if __NPU_ARCH__ == 2201
#include "arch22.h"
#else
#include "arch35.h"
#endif

namespace fusedops::ascend::FUSEDOPS_ARCH {

/// The constants are floats, for the formula.
template <class Formula, class T, class... Constants>
__aicore__ inline void run_gate(GM_ADDR first, GM_ADDR second, GM_ADDR out,
                                const GateTiling& tiling, Constants... constants) {
  const Walk& walk = tiling.walk;
  TPipe pipe;
  Input<T> a(pipe, first, walk, tiling.a);
  Input<T> b(pipe, second, walk, tiling.b);
  const int64_t begin = walk.tiles.begin(GetBlockIdx());
  a.request(walk.tile(begin));  // These come in while the rest is set up.
  b.request(b.widest(walk.tile(begin)));
  Output<T> y(pipe, out, walk, tiling.y);
  GateEngine<Formula, T> engine(pipe, tiling);

  const int64_t end = walk.tiles.begin(GetBlockIdx() + 1);
  for (int64_t index = begin; index < end; ++index) {
    const Tile tile = walk.tile(index);
    const uint32_t count = walk.span(tile);
    a.load(tile);
    engine.take_first(a.values(), count);
    if (copies_inputs<T>) a.finish_tile();
    if (const Tile full = b.widest(tile); b.load(full)) {
      engine.take_second(b.values(), walk.span(full), constants...);
    }
    if (copies_inputs<T>) b.finish_tile();
    engine.compute(y.tensor(), count, constants...);
    y.store(tile);
  }
  a.release();
  b.release();
}

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
