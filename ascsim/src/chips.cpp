#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cctype>
#include <stdexcept>

#include "ascsim/ascsim.h"
#include "ascsim/detail/types.h"
#include "parts.h"

namespace ascsim {

const detail::Part& detail::find_part(std::string_view name) {
  std::string plain(name);
  for (char& c : plain) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (constexpr std::string_view prefix = "ascend"; plain.starts_with(prefix)) {
    plain.erase(0, prefix.size());
  }
  if (plain == "910b") plain = "910b3";
  if (plain == "950") plain = "950pr";

  std::vector<const char*> names;
  for (const Part& part : known_parts) {
    if (plain == part.name) return part;
    names.push_back(part.name);
  }
  throw std::invalid_argument(
      fmt::format("chip is '{}'; expected one of {}", name, fmt::join(names, ", ")));
}

const std::vector<Chip>& chips() {
  static const std::vector<Chip> all = [] {
    std::vector<Chip> list;
    list.reserve(detail::known_parts.size());
    for (const detail::Part& part : detail::known_parts) {
      list.push_back({part.name, part.arch, part.vector_cores, detail::ub_of(part.arch).safe});
    }
    return list;
  }();
  return all;
}

const Chip& find_chip(std::string_view name) {
  return chips()[&detail::find_part(name) - detail::known_parts.data()];
}

}  // namespace ascsim
