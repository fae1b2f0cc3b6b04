// Calls that are declared, so that a kernel which has them compiles, and that stop it if it
// reaches one. They take any arguments, and have no result.
#pragma once

#include "ascsim/ascendc/language.h"

ASCSIM_BEGIN_API

namespace sim {

// An argument of any type, which knows the line that it stands on.
struct Anything {
  Anything(Site site) : where(site) {}
  template <typename T>
  Anything(const T& /*argument*/, ASCSIM_SITE) : where(site) {}
  Site where;
};

// A result of any type.
struct Nothing {
  template <typename T>
  operator T() const {
    __builtin_trap();
  }
};

}  // namespace sim

ASCSIM_END_API

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define ASCSIM_UNSIMULATED_AS(Name, ...)                                                      \
  template <__VA_ARGS__, typename... Args>                                                    \
  ::AscendC::sim::Nothing Name(::AscendC::sim::Anything first = ::AscendC::sim::Site::here(), \
                               const Args&... /*others*/) {                                   \
    const ::AscendC::sim::Site site = first.where;                                            \
    ASCSIM_LACKS(Name);                                                                       \
  }
// With up to three types as its template arguments, or with values after none, one or two.
#define ASCSIM_UNSIMULATED(Name)                                                 \
  ASCSIM_UNSIMULATED_AS(Name, typename = void, typename = void, typename = void) \
  ASCSIM_UNSIMULATED_AS(Name, auto, auto...)                                     \
  ASCSIM_UNSIMULATED_AS(Name, typename, auto, auto...)                           \
  ASCSIM_UNSIMULATED_AS(Name, typename, typename, auto, auto...)
// NOLINTEND(bugprone-macro-parentheses)
