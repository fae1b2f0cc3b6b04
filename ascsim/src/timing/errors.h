// What the calibration has seen of the model's error.
#pragma once

#include "ascsim/ascsim.h"

namespace ascsim::detail {

SeenError error_seen_on(double task_us, Bound bound);

}  // namespace ascsim::detail
