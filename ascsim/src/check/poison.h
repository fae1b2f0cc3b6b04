// What GmAlloc fills its memory with. The host writes there by plain stores, so only the pattern
// tells what was never written. It is a NaN in every floating-point type.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "check/footprint.h"

namespace ascsim::detail {

void poison(Range range);

// The first byte that has been overwritten.
std::optional<std::int64_t> find_written(Range range);

// The bytes of `read`, a part of `buffer`, that were never written. Data may match the pattern by
// chance, so a byte counts only in a run of four or more, and not within three of other data.
std::vector<Range> find_unwritten(Range read, Range buffer);

}  // namespace ascsim::detail
