// Findings as text, laid out as a compiler's errors are so that editors can jump to them.

#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "ascsim/ascsim.h"

namespace ascsim {
namespace {

// The compiler names a header by the way that it was included, such as norm/../common/streams.h.
std::string place_of(const Location& call) {
  return fmt::format("{}:{}", std::filesystem::path(call.file).lexically_normal().string(),
                     call.line);
}

std::string describe(const Address& address) {
  switch (address.space) {
    case Address::Space::ub: return fmt::format(", UB address {}", address.offset);
    case Address::Space::gm:
      if (address.argument < 0) return ", global memory that no argument points into";
      return fmt::format(", byte {} of kernel argument {}", address.offset, address.argument);
    default: return "";
  }
}

}  // namespace

const char* name_of(Kind kind) {
  static constexpr std::array names = {
      "out-of-bounds", "misaligned", "bad-parameter", "overlap",      "dropped-remainder",
      "race",          "deadlock",   "flag-misuse",   "queue-misuse", "use-after-free",
      "core-conflict", "cache-line", "never-written", "trap",         "unset-state"};
  static_assert(names.size() == static_cast<std::size_t>(Kind::unset_state) + 1);
  return names.at(static_cast<std::size_t>(kind));
}

const char* name_of(Bound bound) {
  return std::array{"launch", "latency", "scalar", "vector", "mte2", "mte3", "l2", "hbm"}.at(
      static_cast<std::size_t>(bound));
}

std::string to_string(const Finding& finding) {
  const Location& where = finding.where;
  std::string text = fmt::format(
      "{}: error: [{}] {}: {}\n    on {}{}\n", where.line == 0 ? "ascsim" : place_of(where),
      name_of(finding.kind), where.call, finding.problem,
      where.core < 0 ? "some core" : fmt::format("core {}", where.core), describe(finding.address));
  if (const auto& other = finding.other) {
    text += fmt::format("{}: note: the other call is this {}, on core {}\n", place_of(*other),
                        other->call, other->core);
  }
  return text + fmt::format("    to mend it: {}\n", finding.remedy);
}

std::string to_string(const Report& report) {
  std::string text = report.checked ? "" : "ascsim: checks are off\n";
  for (const Finding& finding : report.findings) text += to_string(finding);
  return text;
}

}  // namespace ascsim
