#include "cli/spelling.h"

#include <fmt/core.h>

#include <cctype>
#include <regex>

namespace fusedops::cli {

std::string plain_name(const std::string& text) {
  std::string plain;
  for (const unsigned char c : text) {
    if (c != '_' && c != '-') plain += static_cast<char>(std::tolower(c));
  }
  constexpr std::string_view prefix = "torch.";
  return plain.starts_with(prefix) ? plain.substr(prefix.size()) : plain;
}

std::optional<std::vector<std::int64_t>> read_shape(const std::string& text) {
  // One kind of separator at a time, and no 0 after a comma: 2,048x128 and 2,048 are not lists.
  const std::string list =
      fmt::format(R"({0}(( *(x|\*|×) *{0})*|( +{0})*|( *, *(?!0\d){0})*,?))", R"(\d{1,18})");
  const std::regex shape(fmt::format(R"( *(scalar|{0}|\[ *({0})? *\]|\( *({0})? *\)) *)", list),
                         std::regex::icase);
  constexpr std::size_t longest = 1000;  // The matcher recurses for each character.
  if (text.size() > longest || !std::regex_match(text, shape)) return std::nullopt;
  std::vector<std::int64_t> extents;
  const std::regex number(R"(\d+)");
  for (std::sregex_iterator found(text.begin(), text.end(), number), end; found != end; ++found) {
    extents.push_back(std::stoll(found->str()));
  }
  return extents;
}

}  // namespace fusedops::cli
