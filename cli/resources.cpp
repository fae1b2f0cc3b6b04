#include "cli/resources.h"

#include <fmt/core.h>
#include <omp.h>
#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <stdexcept>
#include <string>

#include "core/text.h"
#include "cpu/threads.h"
#include "harness/trial.h"

namespace fusedops::cli {
namespace {

constexpr double no_limit = std::numeric_limits<double>::infinity();

/// The next word, if it is a number.
double limit_in(std::ifstream file) {
  double number = 0;
  return file >> number ? number : no_limit;
}

/// Without swap, in which a time would mean nothing.
double free_bytes() {
  std::ifstream file("/proc/meminfo");
  for (std::string word; file >> word && word != "MemAvailable:";) {
  }
  return 1024 * limit_in(std::move(file));
}

/// The least limit of the process's control groups and their parents, in version 1 or 2.
double container_bytes() {
  double least = no_limit;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_v2 = line.starts_with("0::");
    if (!is_v2 && line.find(":memory:") == std::string::npos) continue;
    std::filesystem::path folder = is_v2 ? "/sys/fs" : "/sys/fs/cgroup";
    const std::string group = (is_v2 ? "cgroup" : "memory") + line.substr(line.find('/'));
    for (const std::filesystem::path& name : std::filesystem::path(group)) {
      folder /= name;
      least = std::min(
          least,
          limit_in(std::ifstream(folder / (is_v2 ? "memory.max" : "memory.limit_in_bytes"))));
    }
  }
  return least;
}

double ulimit_bytes(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 ? static_cast<double>(limit.rlim_cur) : no_limit;
}

}  // namespace

void require_memory(const harness::Case& description) {
  const double needed = harness::Trial::bytes_needed(description);
  const double available = std::min(
      {free_bytes(), container_bytes(), ulimit_bytes(RLIMIT_AS), ulimit_bytes(RLIMIT_DATA)});
  if (needed <= available) return;
  throw std::runtime_error(fmt::format(
      "out of memory: checking {} at shape {} takes {:.1f} GB, and {:.1f} GB are available; "
      "expected a smaller shape",
      description.op->name, core::to_text(description.shape()), needed / 1e9, available / 1e9));
}

void require_threads(const Context& context) {
  const int wanted = cpu_threads(context);
  if (const int most = cpu::startable_threads(wanted); most < wanted) {
    throw std::runtime_error(fmt::format(
        "{} asks for too many threads; expected at most {} on this system",
        context.threads > 0 ? "--threads" : "OpenMP's count, or OMP_NUM_THREADS,", most));
  }
  omp_set_num_threads(wanted);
}

}  // namespace fusedops::cli
