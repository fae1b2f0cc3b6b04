#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <stdexcept>

#include "ascsim/ascsim.h"

namespace ascsim {

// Core counts are from the platform files of CANN's runtime.
const std::vector<Chip>& chips() {
  // 2201 has 192 KB, less 8 KB that some calls use and 256 bytes that the compiler may.
  constexpr int ub_2201 = 184 * 1024 - 256;
  constexpr int ub_3510 = 248 * 1024;
  static const std::vector<Chip> all = {
      {"910b1", 2201, 48, ub_2201}, {"910b2", 2201, 48, ub_2201},  {"910b3", 2201, 40, ub_2201},
      {"910b4", 2201, 40, ub_2201}, {"910_93", 2201, 48, ub_2201},  // Part 9382.
      {"950pr", 3510, 64, ub_3510},                                 // Part 9589.
      {"950dt", 3510, 64, ub_3510},                                 // Part 9581.
  };
  return all;
}

const Chip& find_chip(std::string_view name) {
  std::string plain(name);
  for (char& c : plain) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (constexpr std::string_view prefix = "ascend"; plain.starts_with(prefix)) {
    plain.erase(0, prefix.size());
  }
  if (plain == "910b") plain = "910b3";
  if (plain == "950") plain = "950pr";

  std::vector<const char*> names;
  for (const Chip& chip : chips()) {
    if (plain == chip.name) return chip;
    names.push_back(chip.name);
  }
  throw std::invalid_argument(
      fmt::format("chip is '{}'; expected one of {}", name, fmt::join(names, ", ")));
}

}  // namespace ascsim
