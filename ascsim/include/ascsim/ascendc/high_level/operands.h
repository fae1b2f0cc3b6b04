// How the high-level calls pass their operands to the library.
#pragma once

#include "ascsim/ascendc/repeat.h"
#include "ascsim/detail/routines.h"

ASCSIM_BEGIN_API

namespace sim {

template <typename T>
Term term(const LocalTensor<T>& tensor) {
  return {type_of<T>, place(tensor)};
}

// A tensor, or a scalar that is to have type T.
template <typename T, typename S>
Term term_as(const S& operand) {
  if constexpr (is_tensor<S>) {
    return term(operand);
  } else {
    return {type_of<T>, std::nullopt, bits_of(static_cast<T>(operand))};
  }
}

using Workspace = LocalTensor<uint8_t>;

template <typename T>
constexpr int64_t padded(int64_t count) {
  return count_of<T>((bytes_of<T>(count) + ONE_BLK_SIZE - 1) / ONE_BLK_SIZE * ONE_BLK_SIZE);
}

}  // namespace sim

ASCSIM_END_API

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameters.
#define ASCSIM_LIST(...) __VA_ARGS__
// A call with and without a workspace between the parameters `before` and `after`. Each list is in
// parentheses, and ends with a comma unless it is empty. The body sees it as `high`.
#define ASCSIM_HIGH_LEVEL(head, Name, before, after, ...)                 \
  template <ASCSIM_LIST head>                                             \
  void Name(ASCSIM_LIST before const sim::Workspace& sharedTmpBuffer,     \
            ASCSIM_LIST after ASCSIM_SITE) {                              \
    const sim::HighLevel high{ASCSIM_CALL, &sim::place(sharedTmpBuffer)}; \
    __VA_ARGS__;                                                          \
  }                                                                       \
  template <ASCSIM_LIST head>                                             \
  void Name(ASCSIM_LIST before ASCSIM_LIST after ASCSIM_SITE) {           \
    const sim::HighLevel high{ASCSIM_CALL};                               \
    __VA_ARGS__;                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)
