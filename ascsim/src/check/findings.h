// What the checker has found on one core.
#pragma once

#include <cstdint>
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
};

class Findings {
 public:
  Findings(int core, bool enabled) : core_(core), enabled_(enabled) {}

  [[nodiscard]] bool enabled() const { return enabled_; }
  // Whether report would keep it. Worth asking before wording a fault in a hot loop.
  [[nodiscard]] bool is_new(Kind kind, const Call& call, const Call* other) const;
  void report(const Call& call, Fault fault);
  // For a fault that the host cannot survive either, so it counts with the checks off too.
  [[noreturn]] void stop(const Call& call, Fault fault);
  // For a core that may have hung: any further finding would only be an echo.
  void mute() { enabled_ = false; }

  std::vector<Finding> take() { return std::move(found_); }

 private:
  using Key = std::tuple<Kind, const char*, int, const char*, int>;
  static Key key(Kind kind, const Call& call, const Call* other);
  void keep(const Call& call, Fault fault);

  int core_;
  bool enabled_;
  std::set<Key> seen_;
  std::vector<Finding> found_;
};

}  // namespace ascsim::detail
