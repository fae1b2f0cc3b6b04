// Reading, changing and writing global memory in one step.
#pragma once

#include "machine/port.h"

namespace ascsim::detail {

// Combines `bytes` of `src`, from `offset`, with those at `to` in the instruction's global memory.
void copy_atomically(Core& core, const AtomicMode& mode, Port& src, std::int64_t offset,
                     std::uint8_t* to, std::int64_t bytes);

}  // namespace ascsim::detail
