// Findings as text, laid out as a compiler's errors are so that editors can jump to them.

#include "report/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace ascsim {
namespace {

std::string place_of(const Location& call) {
  return fmt::format("{}:{}", detail::shown_path(call.file), call.line);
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

// The compiler names a header by the way that it was included, such as norm/../common/streams.h.
std::string detail::shown_path(const std::string& file) {
  const std::filesystem::path path(file);
  std::error_code error;
  const bool climbs = path.is_absolute() && file.find("/../") != std::string::npos;
  const std::filesystem::path real = climbs ? std::filesystem::canonical(path, error) : "";
  return real.empty() ? path.lexically_normal() : real;
}

const char* name_of(Kind kind) { return detail::kind_names.at(static_cast<std::size_t>(kind)); }

bool Report::ok() const {
  return std::ranges::all_of(
      findings, [](const Finding& finding) { return finding.severity == Severity::warning; });
}

const char* name_of(Bound bound) {
  return std::array{"launch", "latency", "scalar", "vector", "mte2", "mte3", "l2", "hbm"}.at(
      static_cast<std::size_t>(bound));
}

std::string to_string(const Finding& finding) {
  const Location& where = finding.where;
  std::string text = fmt::format(
      "{}: {}: [{}] {}: {}\n    on {}{}\n", where.line == 0 ? "ascsim" : place_of(where),
      finding.severity == Severity::warning ? "warning" : "error", name_of(finding.kind),
      where.call, finding.problem,
      where.core < 0 ? "some core" : fmt::format("core {}", where.core), describe(finding.address));
  for (const Location& caller : finding.callers) {
    text += fmt::format("    in {} at {}\n", caller.call, place_of(caller));
  }
  if (const auto& buffer = finding.buffer) {
    text += fmt::format("{}: note: the buffer is from this {}\n", place_of(*buffer), buffer->call);
  }
  if (const auto& other = finding.other) {
    text += fmt::format("{}: note: the other call is this {}, on core {}\n", place_of(*other),
                        other->call, other->core);
  }
  return text + fmt::format("    to mend it: {}\n", finding.remedy);
}

std::string to_string(const Report& report) {
  std::string text = report.checked ? "" : "ascsim: checks are off\n";
  for (const Finding& finding : report.findings) text += to_string(finding);
  if (report.suppressed > 0) text += fmt::format("ascsim: {} suppressed\n", report.suppressed);
  return text;
}

}  // namespace ascsim
