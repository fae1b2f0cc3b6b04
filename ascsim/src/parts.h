// Every chip that ascsim knows.
#pragma once

#include <array>
#include <string_view>

namespace ascsim::detail {

// Core counts, clocks and L2 are from the platform files of CANN's runtime.
struct Part {
  const char* name;
  int arch;
  int vector_cores;
  double cycles_per_ns;
  int l2_mebibytes;
  double hbm_share;  // Its bandwidth over that of 910b1 or 950pr, which were timed.
};

inline constexpr std::array<Part, 7> known_parts{{
    {"910b1", 2201, 48, 1.85, 192, 1},
    {"910b2", 2201, 48, 1.8, 192, 1},  // assumed: CANN gives one bandwidth for the family
    {"910b3", 2201, 40, 1.8, 192, 1},
    {"910b4", 2201, 40, 1.5, 96, 0.5},          // assumed: it has half the HBM
    {"910_93", 2201, 48, 1.8, 192, 1},          // Part 9382.
    {"950pr", 3510, 64, 1.65, 128, 1},          // Part 9589.
    {"950dt", 3510, 64, 1.65, 128, 80.0 / 31},  // Part 9581. CANN: the ratio of the ddr_rates
}};

// As find_chip().
const Part& find_part(std::string_view name);

}  // namespace ascsim::detail
