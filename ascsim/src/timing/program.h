// What one block asked of its core's pipes, with all that does not depend on other cores priced.
// Cores share memory, so times come only when all the programs are replayed together.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ascsim/detail/types.h"

namespace ascsim::detail {

// Equally spaced runs of global memory.
struct Runs {
  std::int64_t buffer;  // Its address on the host, which names it.
  std::int64_t offset;
  std::int64_t bytes;
  std::int64_t count = 1;
  std::int64_t stride = 0;
};

// A signal in the program of another block.
struct RemoteSignal {
  int block;
  std::int32_t action;
};

struct Action {
  enum class Kind : std::uint8_t {
    work,
    copy,
    signal,  // Fires when all that came before it on its pipe has finished.
    await,   // Stalls its pipe until a signal has fired.
    meet,    // The same for signals of other cores.
  };

  Kind kind;
  Pipe pipe;
  bool writes = false;  // Of a copy, as is the next.
  bool skips_l2 = false;
  bool is_posted = false;  // Of a signal that other cores may wait for.
  float issue_cycles = 0;  // On the scalar pipe.
  double cycles = 0;       // On its own pipe; for a copy, at the least.
  std::int32_t first = 0;  // Of a copy's runs or a meeting's signals; or an await's signal.
  std::int32_t count = 0;  // Of those runs or signals.
  Call call{};
};

struct Program {
  // Returns the action's index.
  std::int32_t add(const Action& action) {
    actions.push_back(action);
    return static_cast<std::int32_t>(actions.size() - 1);
  }

  [[nodiscard]] std::span<const Runs> runs_of(const Action& copy) const {
    return std::span(runs).subspan(copy.first, copy.count);
  }

  std::vector<Action> actions;
  std::vector<Runs> runs;
  std::vector<RemoteSignal> remote_signals;
  double conflict_cycles = 0;  // Of the vector pipe's, lost to UB's banks.
};

}  // namespace ascsim::detail
