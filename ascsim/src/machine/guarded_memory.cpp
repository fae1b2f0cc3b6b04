#include "machine/guarded_memory.h"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <mutex>
#include <new>

#include "machine/byte_mask.h"
#include "machine/global_memory.h"

namespace ascsim::detail {
namespace {

constexpr std::int64_t guard_bytes = 1 << 20;

// Where a thread that is running a kernel goes when it touches a guard.
struct Escape {
  // Not a thread_local, whose first use on a thread may allocate, as a signal handler must not.
  static pthread_key_t key() {
    static const pthread_key_t key = [] {
      pthread_key_t created{};
      if (pthread_key_create(&created, nullptr) != 0) throw std::bad_alloc();
      return created;
    }();
    return key;
  }

  explicit Escape(const std::function<bool(std::int64_t)>& guards) : is_guard(guards) {
    pthread_setspecific(key(), this);
  }
  Escape(const Escape&) = delete;
  Escape& operator=(const Escape&) = delete;
  ~Escape() { pthread_setspecific(key(), nullptr); }

  const std::function<bool(std::int64_t)>& is_guard;
  sigjmp_buf target{};
  volatile std::int64_t address = 0;
};

std::mutex watch_mutex;
int watches = 0;
bool is_installed = false;
struct sigaction programs_action;

void on_fault(int signal, siginfo_t* info, void* context) {
  auto* const escape = static_cast<Escape*>(pthread_getspecific(Escape::key()));
  const bool is_access = info->si_code > 0;  // And not sent by a process.
  if (escape != nullptr && is_access && escape->is_guard(address_of(info->si_addr))) {
    escape->address = address_of(info->si_addr);
    siglongjmp(escape->target, 1);
  }
  const struct sigaction action = programs_action;
  if (action.sa_handler == SIG_IGN && !is_access) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN ||
      (action.sa_flags & SA_RESETHAND) != 0) {
    // The access faults again, this time under the program's own action.
    sigaction(signal, &action, nullptr);
    if (!is_access) std::raise(signal);
  } else if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

}  // namespace

GuardedMemory::GuardedMemory(std::size_t bytes) {
  constexpr std::size_t most_bytes = std::size_t{1} << 56;
  if (bytes > most_bytes) throw std::bad_alloc();
  const auto size = static_cast<std::int64_t>(bytes);
  const std::int64_t paged = round_up(size, sysconf(_SC_PAGESIZE));
  const void* const mapping =
      mmap(nullptr, paged + 2 * guard_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  pages_ = {address_of(mapping) + guard_bytes, address_of(mapping) + guard_bytes + paged};
  range_.begin = pages_.end - round_up(size, 512);
  range_.end = range_.begin + size;
  // Every page is about to be filled, and they are much cheaper to get in one call.
  if (paged > 0 &&
      mmap(host_pointer(pages_.begin), paged, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0) == MAP_FAILED) {
    unmap();
    throw std::bad_alloc();
  }
}

GuardedMemory::~GuardedMemory() { unmap(); }

void GuardedMemory::unmap() const {
  munmap(host_pointer(pages_.begin - guard_bytes), pages_.end - pages_.begin + 2 * guard_bytes);
}

std::span<std::uint8_t> GuardedMemory::bytes() const {
  return {host_pointer(range_.begin), host_pointer(range_.end)};
}

bool GuardedMemory::has_in_guard(std::int64_t address) const {
  return (address >= pages_.begin - guard_bytes && address < pages_.begin) ||
         (address >= pages_.end && address < pages_.end + guard_bytes);
}

GuardWatch::GuardWatch() {
  Escape::key();  // Before the handler can need it.
  const std::scoped_lock lock(watch_mutex);
  ++watches;
  if (is_installed) return;
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;  // So that a stack overflow can be passed on.
  sigaction(SIGSEGV, nullptr, &programs_action);
  sigaction(SIGSEGV, &action, nullptr);
  is_installed = true;
}

GuardWatch::~GuardWatch() {
  const std::scoped_lock lock(watch_mutex);
  if (--watches > 0) return;
  // A handler that the program has installed meanwhile stays, and may pass faults on to this one.
  struct sigaction current{};
  sigaction(SIGSEGV, nullptr, &current);
  if (current.sa_sigaction == on_fault) sigaction(SIGSEGV, &programs_action, nullptr);
  is_installed =
      current.sa_sigaction != on_fault && current.sa_handler != programs_action.sa_handler;
}

std::optional<std::int64_t> run_to_guard(const std::function<void()>& kernel,
                                         const std::function<bool(std::int64_t)>& is_guard) {
  Escape escape(is_guard);
  if (sigsetjmp(escape.target, 1) != 0) return std::int64_t{escape.address};
  kernel();
  return std::nullopt;
}

}  // namespace ascsim::detail
