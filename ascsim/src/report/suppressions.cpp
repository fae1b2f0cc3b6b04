#include "report/suppressions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "report/text.h"

namespace ascsim::detail {

Suppressions::Suppressions(const std::string& path) {
  if (path.empty()) return;
  std::ifstream file(path);
  if (!file || std::filesystem::is_directory(path)) {
    throw std::invalid_argument(fmt::format("cannot read the suppressions in {}", path));
  }
  int number = 0;
  for (std::string line; getline(file, line);) {
    if (++number == 1 && line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    line.erase(line.find_last_not_of(" \t\r") + 1);
    if (line.find_first_of(std::string_view("\0\r", 2)) != std::string::npos) {
      throw std::invalid_argument(
          fmt::format("{}: save it as UTF-8, with LF or CRLF line ends", path));
    }
    line.erase(std::min(line.find('#'), line.size()));
    line.erase(line.find_last_not_of(" \t") + 1);
    if (!line.empty()) rules_.push_back(parse(line, fmt::format("{}:{}", path, number)));
  }
}

Suppressions::Rule Suppressions::parse(const std::string& text, const std::string& place) {
  Rule rule;
  std::istringstream words(text);
  getline(words >> rule.kind >> std::ws, rule.file);
  // As it may have been copied from a finding.
  std::erase_if(rule.kind, [](char c) { return c == '[' || c == ']'; });
  for (char& c : rule.kind) {
    c = c == '_' ? '-' : static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  if (rule.file.ends_with(':')) rule.file.pop_back();
  if (rule.kind != "*" && std::ranges::find(kind_names, rule.kind) == kind_names.end()) {
    throw std::invalid_argument(fmt::format("{}: the kind is '{}'; expected * or one of {}", place,
                                            rule.kind, fmt::join(kind_names, ", ")));
  }
  bool is_whole = true;
  if (const std::size_t colon = rule.file.find(':'); colon != std::string::npos) {
    const char* const end = rule.file.data() + rule.file.size();
    is_whole = std::from_chars(&rule.file[colon + 1], end, rule.line).ptr == end && rule.line > 0;
    rule.file.erase(colon);
  }
  if (rule.file.empty() || !is_whole) {
    throw std::invalid_argument(fmt::format("{}: expected KIND FILE or KIND FILE:LINE", place));
  }
  rule.file = std::filesystem::path(rule.file).lexically_normal();
  return rule;
}

bool Suppressions::hide(const Finding& finding) const {
  if (finding.severity == Severity::fatal) return false;
  std::vector<Location> places = finding.callers;
  places.push_back(finding.where);
  if (finding.other) places.push_back(*finding.other);
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    const auto is_named = [&](const Location& place) {
      const std::string file = shown_path(place.file);
      const auto matches = [&](const std::string& pattern) {
        return fnmatch(pattern.c_str(), file.c_str(), 0) == 0;
      };
      return (rule.line == 0 || rule.line == place.line) &&
             (matches(rule.file) || matches("*/" + rule.file));
    };
    return (rule.kind == "*" || rule.kind == name_of(finding.kind)) &&
           std::ranges::any_of(places, is_named);
  });
}

}  // namespace ascsim::detail
