#include <execinfo.h>
#include <fcntl.h>
#include <sys/time.h>

#include <csignal>

#include "runner.h"

namespace ascsim::runner {
namespace {

int stack_file = -1;

// It is installed for one use, so raising the signal again ends the process.
void write_stack(int signal) {
  std::array<void*, 64> frames{};
  backtrace_symbols_fd(frames.data(), backtrace(frames.data(), frames.size()), stack_file);
  std::raise(signal);
}

// SIGTERM may reach a thread that only waits. This timer's signal goes to one that is running.
void interrupt_a_running_thread(int /*signal*/) {
  const itimerval soon{{}, {0, 1000}};
  setitimer(ITIMER_PROF, &soon, nullptr);
}

}  // namespace

void keep_last_words() {
  stack_file = open("stack", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  void* frame = nullptr;
  backtrace(&frame, 1);  // Its first call loads a library, as a signal handler must not.
  struct sigaction action{};
  action.sa_handler = write_stack;
  action.sa_flags = SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF}) {
    sigaction(signal, &action, nullptr);
  }
  action.sa_handler = interrupt_a_running_thread;
  sigaction(SIGTERM, &action, nullptr);
}

}  // namespace ascsim::runner
