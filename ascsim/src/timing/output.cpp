#include "timing/output.h"

#include <fmt/format.h>
#include <fmt/ostream.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <mutex>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "machine/instruction.h"

namespace ascsim::detail {
namespace {

// A JSON string.
std::string quoted(const char* text) {
  std::string json = "\"";
  for (const unsigned char c : std::string_view(text)) {
    json += c < ' ' || c == '"' || c == '\\' ? fmt::format("\\u{:04x}", c)
                                             : std::string(1, static_cast<char>(c));
  }
  return json + '"';
}

template <class Write>
void write_file(const std::string& path, std::ios::openmode mode, const Write& write) {
  if (path.empty()) return;
  std::ofstream file(path, mode);
  write(file);
  file.close();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

// Chrome's trace format, with a process for each core and a thread for each pipe.
void write_trace(std::ostream& file, std::span<const Span> timeline) {
  int cores = 0;
  for (const Span& span : timeline) cores = std::max(cores, span.core + 1);
  fmt::print(file,
             R"({{"displayTimeUnit":"ns","otherData":{{"time_kind":"modelled"}},"traceEvents":[)");
  const char* separator = "\n";
  const auto event = [&](const std::string& members) {
    fmt::print(file, "{}{{{}}}", std::exchange(separator, ",\n"), members);
  };
  for (int core = 0; core < cores; ++core) {
    event(fmt::format(R"("ph":"M","name":"process_name","pid":{},"args":{{"name":"core {}"}})",
                      core + 1, core));
    for (int pipe = 0; pipe < pipe_count; ++pipe) {
      event(fmt::format(R"("ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"{}"}})",
                        core + 1, pipe + 1, name_of(static_cast<Pipe>(pipe))));
    }
  }
  for (const auto& [core, pipe, start_ns, end_ns, call] : timeline) {
    // Whole nanoseconds, or rounding could make neighbours overlap.
    const double start = std::round(start_ns);
    event(fmt::format(
        R"("ph":"X","name":{},"pid":{},"tid":{},"ts":{:.3f},"dur":{:.3f},"args":{{"file":{},"line":{}}})",
        quoted(call.name), core + 1, index_of(pipe) + 1, start / 1e3,
        (std::round(end_ns) - start) / 1e3, quoted(call.file), call.line));
  }
  fmt::print(file, "\n]}}\n");
}

}  // namespace

TimingFiles::TimingFiles(const Options& options) : options_(options) {
  for (const std::string& path : {options.profile_file, options.trace_file}) {
    try {
      write_file(path, std::ios::app, [](std::ostream& /*file*/) {});
    } catch (const std::system_error& error) {
      throw std::invalid_argument(
          fmt::format("{}; expected a profile or trace file that can be written", error.what()));
    }
  }
}

void TimingFiles::write(const Chip& chip, const Kernel& kernel, const Timing& t,
                        std::span<const Span> timeline) const {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  write_file(options_.profile_file, std::ios::app, [&](std::ostream& file) {
    fmt::print(
        file,
        R"({{"kernel":{},"chip":"{}","blocks":{},"time_kind":"modelled","task_us":{:.4f},)"
        R"("vec_us":{:.4f},"scalar_us":{:.4f},"mte2_us":{:.4f},"mte3_us":{:.4f},"launch_us":{:.4f},)"
        R"("bank_conflict_us":{:.4f},"hbm_us":{:.4f},"l2_us":{:.4f},"bound":"{}","start":"{}",)"
        R"("error":{{"median":{},"worst":{},"basis":"{}"}}}})"
        "\n",
        quoted(options_.name.c_str()), chip.name, kernel.blocks, t.task_us, t.vec_us, t.scalar_us,
        t.mte2_us, t.mte3_us, t.launch_us, t.bank_conflict_us, t.hbm_us, t.l2_us, name_of(t.bound),
        name_of(t.start), t.error.median, t.error.worst, t.error.basis);
  });
  write_file(options_.trace_file, std::ios::trunc,
             [&](std::ostream& file) { write_trace(file, timeline); });
}

}  // namespace ascsim::detail
