// Conflicts between cores. Nothing orders one core against another, so any sharing with a write is
// one.
#pragma once

#include <span>
#include <vector>

#include "ascsim/detail/cancellation.h"
#include "check/history.h"
#include "machine/global_memory.h"

namespace ascsim::detail {

// `cores` has the history of each.
std::vector<Finding> find_core_conflicts(const GlobalMemory& memory,
                                         std::span<const GmHistory> cores,
                                         Cancellation& cancellation);

}  // namespace ascsim::detail
