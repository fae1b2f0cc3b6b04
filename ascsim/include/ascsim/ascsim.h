// Runs Ascend C kernels on the host and returns what the checker found, and the time that a chip
// would take. This header is the same for every architecture, so one program can launch kernels
// that were compiled for each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ascsim/detail/launch.h"

namespace ascsim {

struct Chip {
  const char* name;
  int arch;  // The __NPU_ARCH__ that its kernels are compiled for.
  int vector_cores;
  int ub_bytes;  // What a kernel may use whichever calls it makes.
};

ASCSIM_API const std::vector<Chip>& chips();

// Ignores letter case and an "Ascend" prefix. Throws std::invalid_argument for an unknown name.
ASCSIM_API const Chip& find_chip(std::string_view name);

// Memory of the caller's that a kernel may use as global memory.
struct Buffer {
  const void* data;
  std::size_t bytes;
};

// What a chip's L2 holds.
class L2;
// An empty one.
ASCSIM_API std::shared_ptr<L2> make_l2();

// What has come before a launch that is timed.
enum class Start : std::uint8_t {
  cold,     // Nothing: it is its process's first.
  flushed,  // The same launch, and then L2 was emptied.
  warm,     // The same launch, just now. L2 holds its code, and what data it has left there.
};

ASCSIM_API const char* name_of(Start start);
// Throws std::invalid_argument for an unknown name.
ASCSIM_API Start find_start(std::string_view name);

struct Options {
  bool checks = true;
  // Whether the compiler's --cce-auto-sync is taken to be on.
  bool auto_sync = false;
  // With a seed, Exp, Div and Sqrt err by up to 1 ULP either way.
  std::optional<std::uint64_t> ulp_seed{};
  std::uint64_t tiling_key = 0;
  // A file of findings to leave out, one on a line: KIND FILE[:LINE].
  std::string suppressions_file{};
  // Host threads; 0 means one for each processor.
  int threads = 0;
  // Besides those from AscendC::GmAlloc. They may overlap.
  std::vector<Buffer> buffers{};

  // Where compiler options, or SIMT code, leave a kernel more or less UB than usual.
  std::optional<int> usable_ub_bytes{};

  // Whether to model the launch's time. Naming either file turns this on too.
  bool timing = false;
  std::string profile_file{};  // Gets a line of JSON for each launch.
  std::string trace_file{};    // Is replaced by the launch's timeline.
  std::string name{};          // Of the kernel, in the profile.
  Start start = Start::cold;
  std::optional<int> clock_mhz{};  // Of the cores, if it is not the chip's usual one.
  // Whether the compiler's --cce-simd-vf-fusion is taken to be on. It changes only 3510's times.
  bool vf_fusion = true;
  // Launches that share one find in it what the earlier ones left. Without one, L2 starts empty.
  std::shared_ptr<L2> l2{};

  // Asked about 25 times a second, on the thread that called launch. It must not throw.
  std::function<bool()> cancelled{};
  // Called when a block ends, on the thread that ran it. It must not throw.
  std::function<void()> block_ended{};

  // The defaults, changed by the ASCSIM_* variables. Throws std::invalid_argument for a bad value.
  ASCSIM_API static Options from_environment();
};

// Thrown by a launch once Options::cancelled says yes. Its outputs are then partly written.
struct ASCSIM_API Cancelled : std::runtime_error {
  Cancelled() : std::runtime_error("the launch was cancelled") {}
};

enum class Kind : std::uint8_t {
  out_of_bounds,
  misaligned,
  bad_parameter,
  overlap,
  dropped_remainder,
  race,
  deadlock,
  flag_misuse,
  queue_misuse,
  use_after_free,
  core_conflict,
  cache_line,
  never_written,
  trap,
  unset_state,
  unsimulated,
};

enum class Severity : std::uint8_t {
  warning,  // It breaks a rule, but not in a way that changes the result.
  error,
  fatal,  // An error that ended its core, so it cannot be suppressed.
};

// As findings are printed, such as "out-of-bounds".
ASCSIM_API const char* name_of(Kind kind);

// An API call in the kernel's source. An unknown line is 0, and an unknown core -1.
struct Location {
  std::string file;
  int line = 0;
  std::string call;
  int core = 0;
};

struct Address {
  enum class Space : std::uint8_t { none, ub, gm };
  Space space = Space::none;
  // For global memory, the kernel argument, from 0, that `offset` counts from; -1 if there is none.
  int argument = -1;
  std::int64_t offset = 0;
};

struct Finding {
  Kind kind{};
  Location where{};
  std::optional<Location> other{};  // The second call, where it takes two.
  Address address{};
  std::string problem{};
  std::string remedy{};
  Severity severity = Severity::error;
  std::optional<Location> buffer{};  // The call that made the UB at `address`.
  // The kernel's functions that led to `where`, the innermost first. They need -g or -g1.
  std::vector<Location> callers{};
};

// What a kernel's time depends on most.
enum class Bound : std::uint8_t {
  launch,   // Starting and ending take half of the time, or more.
  latency,  // Nothing is busy for half of the rest: the pipes wait for one another.
  scalar,
  vector,
  mte2,  // A core's own rate of copying, not that of memory.
  mte3,
  l2,
  hbm,
};

ASCSIM_API const char* name_of(Bound bound);

// How far the model was from real chips, on kernels that were left out of its fit.
struct SeenError {
  double median = 0;  // As a share of the measured time.
  double worst = 0;
  std::string basis{};  // Which tasks those were, such as "36 long tasks bound by hbm".
};

// Modelled, not measured. Pipes overlap, and their times are means over the cores in use.
struct Timing {
  double task_us = 0;    // From the start of the launch to the report of its end.
  double launch_us = 0;  // What an empty kernel takes on as many cores.
  double vec_us = 0;
  double scalar_us = 0;
  double mte2_us = 0;  // While a copy is under way, as CANN's profiler counts it.
  double mte3_us = 0;
  double bank_conflict_us = 0;  // Of `vec_us`, in calls of the Memory API.
  double hbm_us = 0;
  double l2_us = 0;
  Bound bound = Bound::launch;
  Start start = Start::cold;
  SeenError error{};  // Of `task_us`.
};

// The roof: the modelled time of the fastest kernel that only reads and writes so many bytes, on
// any number of cores. Of the options it heeds `start` and `clock_mhz`. Throws
// std::invalid_argument for a bad chip, size or clock.
ASCSIM_API double streaming_us(const std::string& chip, std::size_t bytes_read,
                               std::size_t bytes_written, const Options& options = {});

struct Report {
  // One for each kind and pair of lines, from the lowest core that had it.
  std::vector<Finding> findings{};
  // False if the checks were off.
  bool checked = true;
  // If it was asked for, and there is no error.
  std::optional<Timing> timing{};
  int suppressed = 0;

  // Whether every finding is a warning.
  [[nodiscard]] ASCSIM_API bool ok() const;
};

ASCSIM_API std::string to_string(const Finding& finding);
ASCSIM_API std::string to_string(const Report& report);

namespace detail {
ASCSIM_API Report launch(const std::string& chip, const Options& options, const Kernel& kernel);
}

// Calls kernel(args...) once for each block, and returns when all have ended. Throws
// std::invalid_argument for a bad chip, block count or suppression, or a kernel of another
// architecture.
template <typename Function, typename... Args>
[[nodiscard]] Report launch(const std::string& chip, const Options& options, std::int64_t blocks,
                            Function kernel, Args... args) {
  return detail::launch(chip, options,
                        {blocks, [&] { kernel(args...); }, detail::pointers(args...)});
}

}  // namespace ascsim
