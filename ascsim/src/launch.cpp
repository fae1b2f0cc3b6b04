// Runs a kernel's blocks on host threads, and gathers what they found.

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <exception>
#include <future>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>
#include <tuple>

#include "ascsim/ascsim.h"
#include "check/core_conflicts.h"
#include "machine/core.h"
#include "timing/l2.h"
#include "timing/output.h"

namespace ascsim::detail {
namespace {

constexpr std::int64_t most_blocks = 65535;
// How long the calling thread waits for another before it checks for cancellation again.
constexpr auto patience = Cancellation::interval / 4;

// The caller may flush subnormals or round another way.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
};

bool is_timed(const Options& options) {
  return options.timing || !options.profile_file.empty() || !options.trace_file.empty();
}

class RunningLaunch {
 public:
  RunningLaunch(const Chip& chip, const Options& options, const Kernel& kernel)
      : kernel_(kernel),
        launch_{chip,
                options,
                kernel.blocks,
                {options.buffers, kernel.arguments},
                {},
                constants_of(chip),
                std::vector<Program>(is_timed(options) ? kernel.blocks : 0),
                Cancellation(options.cancelled)},
        files_(options),
        findings_(kernel.blocks),
        histories_(kernel.blocks),
        errors_(kernel.blocks) {}

  // On this thread, and `threads` - 1 more.
  void run_blocks(std::int64_t threads) {
    const GuardWatch watch;
    std::vector<std::future<void>> helpers;
    for (std::int64_t i = 1; i < threads; ++i) {
      helpers.push_back(std::async(std::launch::async, [this] { work(); }));
    }
    work();
    for (std::future<void>& helper : helpers) {
      while (helper.wait_for(patience) != std::future_status::ready) launch_.cancellation.check();
      helper.get();
    }
  }

  Report report() {
    for (const std::exception_ptr& error : errors_) {
      if (error) std::rethrow_exception(error);
    }
    if (std::vector<Finding> strays = launch_.memory.take_stray_writes(); launch_.options.checks) {
      findings_.push_back(std::move(strays));
    }
    findings_.push_back(find_core_conflicts(launch_.memory, histories_, launch_.cancellation));
    Report report{{}, launch_.options.checks};
    using Line = std::pair<std::string, int>;
    std::set<std::tuple<Kind, Line, Line>> seen;
    for (std::vector<Finding>& findings : findings_) {
      for (Finding& finding : findings) {
        const Line line{finding.where.file, finding.where.line};
        const Line other = finding.other ? Line{finding.other->file, finding.other->line} : Line{};
        if (seen.emplace(finding.kind, std::min(line, other), std::max(line, other)).second) {
          report.findings.push_back(std::move(finding));
        }
      }
    }
    if (report.ok() && !launch_.programs.empty()) report.timing = time();
    return report;
  }

 private:
  // Takes blocks until there are none left.
  void work() {
    const DefaultArithmetic arithmetic;
    std::optional<UnifiedBuffer> ub;
    for (int block = next_++; block < launch_.blocks; block = next_++) {
      launch_.cancellation.check();
      try {
        if (!ub) ub.emplace(launch_.chip.arch, launch_.options.usable_ub_bytes);
        run_block(block, *ub);
      } catch (...) {
        errors_[block] = std::current_exception();
      }
      launch_.printer.finish(block);
    }
  }

  Timing time() {
    const std::shared_ptr<L2> l2 = launch_.options.l2 ? launch_.options.l2 : make_l2();
    std::vector<Span> timeline;
    std::unique_lock lock(l2->mutex, std::defer_lock);
    while (!lock.try_lock_for(patience)) launch_.cancellation.check();
    try {
      const Timing timing = replay(launch_.chip, launch_.programs, *l2, launch_.cancellation,
                                   files_.wants_timeline() ? &timeline : nullptr);
      files_.write(launch_.chip, kernel_, timing, timeline);
      return timing;
    } catch (const Cancelled&) {
      l2->clear();  // It has requests that would end in the time of a later launch.
      throw;
    }
  }

  void run_block(int block, UnifiedBuffer& ub) {
    Core core(launch_, block, ub);
    core.run(kernel_.body);
    findings_[block] = core.findings.take();
    histories_[block] = core.races.take_history();
  }

  const Kernel& kernel_;
  Launch launch_;
  TimingFiles files_;
  std::atomic<int> next_ = 0;
  std::vector<std::vector<Finding>> findings_;
  std::vector<GmHistory> histories_;
  std::vector<std::exception_ptr> errors_;
};

}  // namespace

Report launch(const std::string& chip, const Options& options, const Kernel& kernel) {
  if (Core::current() != nullptr) throw std::logic_error("a kernel cannot launch another");
  if (kernel.blocks < 1 || kernel.blocks > most_blocks) {
    throw std::invalid_argument(
        fmt::format("the block count is {}; expected 1 to {}", kernel.blocks, most_blocks));
  }
  if (options.threads < 0) {
    throw std::invalid_argument(fmt::format("threads is {}; expected 0 or more", options.threads));
  }
  const Chip& found = find_chip(chip);
  const int ub_bytes = ub_of(found.arch).whole;
  if (const int usable = options.usable_ub_bytes.value_or(0); usable < 0 || usable > ub_bytes) {
    throw std::invalid_argument(
        fmt::format("the usable UB is {} bytes; expected 0 to {}", usable, ub_bytes));
  }
  RunningLaunch run(found, options, kernel);
  const std::int64_t threads =
      options.threads > 0 ? options.threads : std::int64_t{std::thread::hardware_concurrency()};
  run.run_blocks(std::min(threads, kernel.blocks));
  return run.report();
}

}  // namespace ascsim::detail
