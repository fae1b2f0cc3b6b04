// Runs a kernel's blocks on host threads, and gathers what they found.

#include <fmt/format.h>

#include <algorithm>
#include <cfenv>
#include <exception>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>
#include <tuple>

#include "ascsim/ascsim.h"
#include "check/core_conflicts.h"
#include "machine/core.h"
#include "report/callers.h"
#include "report/suppressions.h"
#include "timing/l2.h"
#include "timing/output.h"

namespace ascsim::detail {
namespace {

constexpr std::int64_t most_blocks = 65535;
// How long the calling thread waits for L2 before it checks for cancellation again.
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
  RunningLaunch(const Chip& chip, const Options& options, const Kernel& kernel, int threads)
      : kernel_(kernel),
        launch_{chip,
                options,
                kernel.blocks,
                {options.buffers, kernel.arguments},
                {},
                constants_of(chip, options),
                std::vector<Program>(is_timed(options) ? kernel.blocks : 0),
                Cancellation(options.cancelled),
                {static_cast<int>(kernel.blocks), threads, launch_.cancellation}},
        files_(options),
        suppressions_(options.suppressions_file),
        found_(kernel.blocks),
        histories_(kernel.blocks),
        errors_(kernel.blocks) {}

  void run_blocks() {
    const GuardWatch watch;
    launch_.cancellation.check();
    launch_.scheduler.run([this](int first) { work(first); });
    if (launch_.cancellation.was_cancelled()) throw Cancelled();
  }

  Report report() {
    for (const std::exception_ptr& error : errors_) {
      if (error) std::rethrow_exception(error);
    }
    std::vector<Found>& afterwards = found_.emplace_back();
    for (Finding& stray : launch_.memory.take_stray_writes()) {
      if (launch_.options.checks) afterwards.push_back({std::move(stray)});
    }
    for (Finding& conflict :
         find_core_conflicts(launch_.memory, histories_, launch_.cancellation)) {
      afterwards.push_back({std::move(conflict)});
    }
    Report report = gather();
    if (report.ok() && !launch_.programs.empty()) report.timing = time();
    return report;
  }

 private:
  void work(int first) {
    const DefaultArithmetic arithmetic;
    std::optional<UnifiedBuffer> ub;
    for (std::optional<int> block = first; block;) {
      bool ran_to_its_end = false;
      try {
        if (!ub) ub.emplace(launch_.chip.arch, launch_.options.usable_ub_bytes);
        ran_to_its_end = run_block(*block, *ub);
      } catch (...) {
        errors_[*block] = std::current_exception();
      }
      launch_.printer.finish(*block);
      if (launch_.options.block_ended) launch_.options.block_ended();
      block = launch_.scheduler.next(*block, ran_to_its_end);
    }
  }

  Report gather() {
    Report report{{}, launch_.options.checks};
    using Line = std::pair<std::string, int>;
    std::set<std::tuple<Kind, Severity, Line, Line>> seen;
    for (std::vector<Found>& of_core : found_) {
      for (auto& [finding, stack] : of_core) {
        const Line line{finding.where.file, finding.where.line};
        const Line other = finding.other ? Line{finding.other->file, finding.other->line} : Line{};
        if (!seen.emplace(finding.kind, finding.severity, std::min(line, other),
                          std::max(line, other))
                 .second) {
          continue;
        }
        finding.callers = callers_of(finding.where, stack);
        if (suppressions_.hide(finding)) {
          ++report.suppressed;
        } else {
          report.findings.push_back(std::move(finding));
        }
      }
    }
    return report;
  }

  Timing time() {
    const std::shared_ptr<L2> l2 = launch_.options.l2 ? launch_.options.l2 : make_l2();
    std::vector<Span> timeline;
    std::unique_lock lock(l2->mutex, std::defer_lock);
    while (!lock.try_lock_for(patience)) launch_.cancellation.check();
    try {
      const GlobalMemory& memory = launch_.memory;
      for (int i = 0; i < memory.regions(); ++i) l2->add_buffer(memory.region(i), memory.owner(i));
      const Timing timing = replay(launch_.constants, launch_.programs, *l2, launch_.cancellation,
                                   files_.wants_timeline() ? &timeline : nullptr);
      files_.write(launch_.chip, kernel_, timing, timeline);
      return timing;
    } catch (const Cancelled&) {
      l2->clear();  // It has requests that would end in the time of a later launch.
      throw;
    }
  }

  bool run_block(int block, UnifiedBuffer& ub) {
    Core core(launch_, block, ub);
    const bool ran_to_its_end = core.run(kernel_.body);
    found_[block] = core.findings.take();
    histories_[block] = std::move(core.races.history());
    histories_[block].retire();
    return ran_to_its_end;
  }

  const Kernel& kernel_;
  Launch launch_;
  TimingFiles files_;
  Suppressions suppressions_;
  std::vector<std::vector<Found>> found_;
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
  const int processors = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  RunningLaunch run(found, options, kernel, options.threads > 0 ? options.threads : processors);
  run.run_blocks();
  return run.report();
}

}  // namespace ascsim::detail
