#include "cpu/threads.h"

#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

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

/// A thread that only waits for a gate to open.
struct Probe {
  static void* wait(void* self) {
    Probe& probe = *static_cast<Probe*>(self);
    probe.id = syscall(SYS_gettid);
    const std::scoped_lock pass(*probe.gate);
    return nullptr;
  }

  void join() const {
    pthread_join(handle, nullptr);
    // It counts against the system's limits for a moment longer.
    while (syscall(SYS_tgkill, getpid(), id, 0) == 0) sched_yield();
  }

  std::mutex* gate = nullptr;
  pthread_t handle{};
  long id = 0;
};

}  // namespace

int startable_threads(int wanted) {
  constexpr int most = 4096;  // To look further could use up the whole machine's process ids.
  std::mutex gate;
  std::vector<Probe> probes(std::clamp(wanted, 1, most) - 1, {.gate = &gate});
  std::unique_lock closed(gate);
  const auto failed = std::ranges::find_if(probes, [](Probe& probe) {
    return pthread_create(&probe.handle, nullptr, Probe::wait, &probe) != 0;
  });
  closed.unlock();
  std::for_each(probes.begin(), failed, [](const Probe& probe) { probe.join(); });
  const auto started = static_cast<int>(failed - probes.begin());
  // At the system's limit, leave half of the room to the rest of the process.
  return 1 + (failed == probes.end() ? started : started / 2);
}

int Team::safe_size(int wanted) {
  // Each calling thread has a pool of its own.
  thread_local int asked = omp_get_num_procs();
  thread_local int granted = asked;
  if (wanted > asked) {
    asked = wanted;
    granted = std::max(granted, startable_threads(wanted));
  }
  return std::min(wanted, granted);
}

int thread_limit(const Context& context) {
  if (forked.load(std::memory_order_relaxed)) return 1;
  return context.threads > 0 ? context.threads : omp_get_max_threads();
}

}  // namespace fusedops::cpu
