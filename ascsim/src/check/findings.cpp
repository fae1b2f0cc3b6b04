#include "check/findings.h"

#include <utility>

#include "report/callers.h"

namespace ascsim::detail {

Findings::Key Findings::key(Kind kind, Severity severity, const Call& call, const Call* other) {
  if (other == nullptr) return {kind, severity, call.file, call.line, nullptr, 0};
  return {kind, severity, call.file, call.line, other->file, other->line};
}

bool Findings::is_new(Kind kind, const Call& call, const Call* other, Severity severity) const {
  return enabled_ && !seen_.contains(key(kind, severity, call, other));
}

void Findings::report(const Call& call, Fault fault) {
  if (is_new(fault.kind, call, fault.other, fault.severity)) keep(call, std::move(fault));
}

void Findings::stop(const Call& call, Fault fault) {
  fault.severity = Severity::fatal;
  keep(call, std::move(fault));
  throw Stopped(to_string(found_.back().finding));
}

void Findings::name_buffer(const Call& call, std::int64_t begin, std::int64_t end) {
  if (!enabled_ || end <= begin) return;
  buffers_.erase(buffers_.lower_bound(begin), buffers_.lower_bound(end));
  buffers_.emplace(begin, Buffer{end, call});
}

void Findings::keep(const Call& call, Fault fault) {
  seen_.insert(key(fault.kind, fault.severity, call, fault.other));
  Finding finding{fault.kind,    location_of(call, core_), std::nullopt,
                  fault.address, std::move(fault.problem), std::move(fault.remedy),
                  fault.severity};
  if (fault.other != nullptr) finding.other = location_of(*fault.other, core_);
  // An access that is out of bounds is shown where it leaves its buffer.
  const std::int64_t inside = fault.address.offset - (fault.kind == Kind::out_of_bounds ? 1 : 0);
  if (auto after = buffers_.upper_bound(inside);
      fault.address.space == Address::Space::ub && after != buffers_.begin()) {
    const Buffer& buffer = (--after)->second;
    const bool is_being_made = std::string_view(call.name).starts_with("InitBuf");
    if (inside < buffer.end && !is_being_made) finding.buffer = location_of(buffer.maker, core_);
  }
  const bool is_current = call.file == current.file && call.line == current.line;
  found_.push_back({std::move(finding),
                    is_current || traces_all ? capture_stack(kernel_frame) : std::vector<void*>{}});
}

}  // namespace ascsim::detail
