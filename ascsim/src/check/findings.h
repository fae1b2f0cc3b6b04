// What the checker has found on one core.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include "ascsim/ascsim.h"
#include "ascsim/detail/types.h"

namespace ascsim::detail {

// Thrown through the kernel to end a core that cannot go on. If a destructor is in its way, the
// program ends instead, and prints the text.
struct Stopped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline Address in_ub(std::int64_t offset) { return {Address::Space::ub, -1, offset}; }
inline Location location_of(const Call& call, int core) {
  return {call.file, call.line, call.name, core};
}

struct Fault {
  Kind kind;
  Address address;
  std::string problem;
  std::string remedy;
  const Call* other = nullptr;
  Severity severity = Severity::error;
};

// A finding whose callers are still return addresses.
struct Found {
  Finding finding;
  std::vector<void*> stack{};
};

class Findings {
 public:
  Findings(int core, bool enabled) : core_(core), enabled_(enabled) {}

  [[nodiscard]] bool enabled() const { return enabled_; }
  // Whether report would keep it. Worth asking before wording a fault in a hot loop.
  [[nodiscard]] bool is_new(Kind kind, const Call& call, const Call* other,
                            Severity severity = Severity::error) const;
  void report(const Call& call, Fault fault);
  // For a fault that the host cannot survive either, so it counts with the checks off too.
  [[noreturn]] void stop(const Call& call, Fault fault);
  // For a core that may have hung: any further finding would only be an echo.
  void mute() { enabled_ = false; }

  // The call has made a tensor of this UB.
  void name_buffer(const Call& call, std::int64_t begin, std::int64_t end);

  std::vector<Found> take() { return std::move(found_); }

  // The stack shows how the kernel came to this call, but says nothing of an earlier one.
  Call current{};
  bool traces_all = false;
  const void* kernel_frame = nullptr;  // Where the stack stood when the kernel was called.

 private:
  using Key = std::tuple<Kind, Severity, const char*, int, const char*, int>;
  static Key key(Kind kind, Severity severity, const Call& call, const Call* other);
  void keep(const Call& call, Fault fault);

  int core_;
  bool enabled_;
  std::set<Key> seen_;
  std::vector<Found> found_;
  struct Buffer {
    std::int64_t end;
    Call maker;
  };
  std::map<std::int64_t, Buffer> buffers_;  // By their starts.
};

}  // namespace ascsim::detail
