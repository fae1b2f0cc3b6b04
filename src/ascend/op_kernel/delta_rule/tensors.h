#pragma once

#include "../sequences/share.h"
#include "tiling_data.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

struct DeltaRuleTensors {
  GM_ADDR q;
  GM_ADDR k;
  GM_ADDR v;
  GM_ADDR g;
  GM_ADDR beta;
  GM_ADDR a_log;
  GM_ADDR dt_bias;
  GM_ADDR state;
  IndexTensors indices;
  GM_ADDR y;
};

/// Some of the V columns of one head.
struct Piece {
  int64_t head;
  uint32_t first;
  uint32_t values;
};

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
