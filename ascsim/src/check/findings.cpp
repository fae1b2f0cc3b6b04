#include "check/findings.h"

#include <utility>

namespace ascsim::detail {

Findings::Key Findings::key(Kind kind, const Call& call, const Call* other) {
  if (other == nullptr) return {kind, call.file, call.line, nullptr, 0};
  return {kind, call.file, call.line, other->file, other->line};
}

bool Findings::is_new(Kind kind, const Call& call, const Call* other) const {
  return enabled_ && !seen_.contains(key(kind, call, other));
}

void Findings::report(const Call& call, Fault fault) {
  if (is_new(fault.kind, call, fault.other)) keep(call, std::move(fault));
}

void Findings::stop(const Call& call, Fault fault) {
  keep(call, std::move(fault));
  throw Stopped(to_string(found_.back()));
}

void Findings::keep(const Call& call, Fault fault) {
  seen_.insert(key(fault.kind, call, fault.other));
  Finding& finding =
      found_.emplace_back(Finding{fault.kind, location_of(call, core_), std::nullopt, fault.address,
                                  std::move(fault.problem), std::move(fault.remedy)});
  if (fault.other != nullptr) finding.other = location_of(*fault.other, core_);
}

}  // namespace ascsim::detail
