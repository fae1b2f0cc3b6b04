#include "cpu/threads.h"

#include <pthread.h>

#include <atomic>
#include <fstream>
#include <sstream>
#include <string>

namespace fusedops::cpu {
namespace {

/// Whether this process was forked and has not called exec: Linux's PF_FORKNOEXEC, in the seventh
/// field after the command name.
bool started_by_fork() noexcept {
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line);
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string skipped;
  for (int field = 0; field < 6; ++field) fields >> skipped;
  unsigned flags = 0;
  fields >> flags;
  return (flags & 0x40U) != 0;
}

// A forked child inherits libgomp's pool but not its threads, and would wait for them for ever.
// The library may be loaded before the fork or after it.
std::atomic<bool> forked{started_by_fork()};
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] { forked = true; });

}  // namespace

int thread_limit(const Context& context) {
  if (forked.load(std::memory_order_relaxed)) return 1;
  return context.threads > 0 ? context.threads : omp_get_max_threads();
}

}  // namespace fusedops::cpu
