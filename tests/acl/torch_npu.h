#pragma once

// A mock of libtorch_npu.so: its task queue, and how it binds streams' core limits to a thread.

#pragma GCC visibility push(default)

namespace mock_torch_npu {

struct State {
  bool has_limits = false;
  void* noted = nullptr;  ///< The stream that torch_npu takes to be bound.
  void* bound = nullptr;
  int bind_error = 0;
};

/// Of this thread.
State& state();

}  // namespace mock_torch_npu

/// From now until `mock_drain`, launches wait in the queue.
extern "C" void mock_hold();

/// Runs them in order on this thread. Gives their number, or minus the code of the first failure.
extern "C" int mock_drain();

#pragma GCC visibility pop
