// The chain of a kernel's own functions that led to a call, from the stack and its line tables.
#pragma once

#include <vector>

#include "ascsim/ascsim.h"

namespace ascsim::detail {

// This thread's return addresses, the innermost first, of the frames that are below `outer`.
std::vector<void*> capture_stack(const void* outer);

// Empty if the kernel has no line tables, or addr2line is not installed.
std::vector<Location> callers_of(const Location& call, const std::vector<void*>& stack);

}  // namespace ascsim::detail
