// The files of ASCSIM_PROFILE and ASCSIM_TRACE.
#pragma once

#include <span>

#include "ascsim/ascsim.h"
#include "timing/replay.h"

namespace ascsim::detail {

class TimingFiles {
 public:
  // Throws std::invalid_argument if a file cannot be written, so make this before the launch.
  explicit TimingFiles(const Options& options);

  [[nodiscard]] bool wants_timeline() const { return !options_.trace_file.empty(); }

  // Throws std::system_error on failure.
  void write(const Chip& chip, const Kernel& kernel, const Timing& timing,
             std::span<const Span> timeline) const;

 private:
  const Options& options_;
};

}  // namespace ascsim::detail
