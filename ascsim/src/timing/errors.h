// What the calibration has seen of the model's error.
#pragma once

#include "ascsim/ascsim.h"

namespace ascsim::detail {

SeenError error_seen_on(const Timing& timing, int arch);

}  // namespace ascsim::detail
