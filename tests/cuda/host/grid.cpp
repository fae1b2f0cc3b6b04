// Runs a block's threads as fibers, each until it reaches a shuffle, a vote, a barrier or its end.
//
// A warp goes as far as it can before the next one starts, and the order of warps and lanes turns
// round from block to block. So a missing barrier gives a wrong result, not a rare one.

#include <cuda_runtime.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>

namespace host_cuda {
namespace {

constexpr unsigned warp_size = 32;

/// The buffer of __builtin_setjmp, which unlike swapcontext makes no system call.
using Place = std::array<void*, 5>;

[[gnu::noinline, gnu::no_sanitize_address]] void jump(Place& to) {
  __builtin_longjmp(to.data(), 1);
}

[[gnu::noinline]] void switch_from(Place& from, Place& to) {
  if (__builtin_setjmp(from.data()) == 0) jump(to);
}

enum class Stop : std::uint8_t { shuffle, vote, barrier, end };

struct Fiber {
  using Stack = std::array<char, 1U << 16U>;

  std::unique_ptr<Stack> stack = std::make_unique_for_overwrite<Stack>();
  Place place{};
  Stop stop = Stop::end;
  double value = 0;  ///< Offered to a shuffle or a vote, and then received from it.
  int other_lane = 0;
};

thread_local std::vector<Fiber> fibers;  // A fiber reaches its own only through `running`.
thread_local Fiber* running;
thread_local Place scheduler;
thread_local const std::function<void()>* kernel;

void require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "block %u: %s\n", blockIdx.x, rule);
  std::abort();
}

void pause(Stop stop) {
  running->stop = stop;
  switch_from(running->place, scheduler);
}

void serve_kernels() {
  for (;;) {
    pause(Stop::end);
    (*kernel)();
  }
}

[[gnu::noinline]] void start_fiber() {
  running = &fibers.emplace_back();
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {
      .ss_sp = running->stack.get(), .ss_flags = 0, .ss_size = sizeof(Fiber::Stack)};
  makecontext(&context, serve_kernels, 0);
  if (__builtin_setjmp(scheduler.data()) == 0) setcontext(&context);
}

unsigned in_turn(unsigned i, unsigned count) { return blockIdx.x % 2 == 0 ? count - 1 - i : i; }

/// Up to a barrier or the end.
Stop run_warp(unsigned first) {
  for (;;) {
    std::array<double, warp_size> offered{};
    for (unsigned i = 0; i < warp_size; ++i) {
      const unsigned thread = first + in_turn(i, warp_size);
      threadIdx = {thread % blockDim.x, thread / blockDim.x};
      running = &fibers[thread];
      switch_from(scheduler, running->place);
      offered[thread - first] = running->value;
    }
    const Stop stop = running->stop;
    if (stop == Stop::vote) offered.fill(std::ranges::max(offered));
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      Fiber& fiber = fibers[first + lane];
      require(fiber.stop == stop, "the lanes of a warp disagree on a shuffle or a barrier");
      fiber.value = offered.at(lane ^ static_cast<unsigned>(fiber.other_lane));
    }
    if (stop != Stop::shuffle && stop != Stop::vote) return stop;
  }
}

void run_block(unsigned warps) {
  for (unsigned ended = 0; ended == 0;) {
    for (unsigned i = 0; i < warps; ++i) {
      if (run_warp(in_turn(i, warps) * warp_size) == Stop::end) ++ended;
    }
    require(ended == 0 || ended == warps, "a warp ended while others wait at a barrier");
  }
}

}  // namespace

void run_grid(dim3 grid, dim3 block, const std::function<void()>& thread) {
  const unsigned threads = block.x * block.y;
  require(threads % warp_size == 0, "a block must be whole warps");
  while (fibers.size() < threads) start_fiber();
  kernel = &thread;
  blockDim = block;
  for (unsigned left = grid.x; left > 0; --left) {
    blockIdx = left - 1;
    run_block(threads / warp_size);
  }
}

}  // namespace host_cuda

using namespace host_cuda;

void __syncthreads() { pause(Stop::barrier); }  // NOLINT(bugprone-reserved-identifier)

// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __any_sync(unsigned lanes, bool predicate) {
  require(lanes == ~0U, "only whole warps can vote here");
  running->value = predicate ? 1 : 0;
  pause(Stop::vote);
  return static_cast<int>(running->value);
}

// NOLINTNEXTLINE(bugprone-reserved-identifier)
double __shfl_xor_sync(unsigned lanes, double value, int other_lane) {
  require(lanes == ~0U, "only whole warps can shuffle here");
  running->value = value;
  running->other_lane = other_lane;
  pause(Stop::shuffle);
  return running->value;
}
