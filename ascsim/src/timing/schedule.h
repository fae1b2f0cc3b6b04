// The out-of-order core that runs the vector functions of 3510.
#pragma once

#include <cstdint>
#include <span>

#include "reg/vector_function.h"
#include "timing/constants.h"

namespace ascsim::detail {

// The cycles from the first step's dispatch to the last one's end. `first_id` names `steps[0]`.
double cycles_of_steps(const Constants& chip, std::span<const Step> steps, std::uint64_t first_id);

}  // namespace ascsim::detail
