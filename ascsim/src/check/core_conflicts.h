// Conflicts between cores: two accesses to a byte, one of them a write, where neither core has
// waited for the other in between and they are not both atomic.
#pragma once

#include <span>
#include <vector>

#include "ascsim/detail/cancellation.h"
#include "check/history.h"
#include "machine/global_memory.h"

namespace ascsim::detail {

// `cores` has the history of each, all of it retired.
std::vector<Finding> find_core_conflicts(const GlobalMemory& memory,
                                         std::span<const GmHistory> cores,
                                         Cancellation& cancellation);

}  // namespace ascsim::detail
