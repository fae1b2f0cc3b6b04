// Overlap between the destination and a source of one vector call.
#pragma once

#include <cstdint>
#include <optional>

#include "machine/instruction.h"

namespace ascsim::detail {

// What a call allows within one repeat. Between repeats, none may read what an earlier one wrote.
enum class Sharing : std::uint8_t {
  none,       // Nor between any two repeats.
  exact,      // Element for element.
  widening,   // The source ends no earlier than the destination.
  narrowing,  // The destination starts no later than the source.
  any,
};

// The address of the first byte that breaks the rule.
std::optional<std::int64_t> find_overlap(const UbAccess& dst, const UbAccess& src, Sharing sharing,
                                         bool may_accumulate = false);

}  // namespace ascsim::detail
