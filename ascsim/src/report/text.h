// What the text of findings and the file of suppressions must spell alike.
#pragma once

#include <array>
#include <string>

#include "ascsim/ascsim.h"

namespace ascsim::detail {

inline constexpr std::array kind_names = {
    "out-of-bounds",     "misaligned",     "bad-parameter", "overlap",
    "dropped-remainder", "race",           "deadlock",      "flag-misuse",
    "queue-misuse",      "use-after-free", "core-conflict", "cache-line",
    "never-written",     "trap",           "unset-state",   "unsimulated"};
static_assert(kind_names.size() == static_cast<std::size_t>(Kind::unsimulated) + 1);

std::string shown_path(const std::string& file);

}  // namespace ascsim::detail
