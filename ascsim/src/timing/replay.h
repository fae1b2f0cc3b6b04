// Runs the programs of a launch's blocks against one clock.
#pragma once

#include <span>
#include <vector>

#include "ascsim/ascsim.h"
#include "ascsim/detail/cancellation.h"
#include "timing/constants.h"
#include "timing/program.h"

namespace ascsim::detail {

// A pipe at work, from the start of the launch.
struct Span {
  int core;
  Pipe pipe;
  double start_ns;
  double end_ns;
  Call call;
};

// Blocks go to the cores in turn. A warm launch runs once before the run that is timed. If there is
// a `timeline`, it gets every span of that one.
Timing replay(const Constants& chip, std::span<const Program> blocks, L2& l2,
              Cancellation& cancellation, std::vector<Span>* timeline = nullptr);

}  // namespace ascsim::detail
