#pragma once

// A mock of libtorch_npu.so, for the way in which it binds streams' core limits to a thread.

namespace mock_torch_npu {

struct State {
  bool has_limits = false;
  void* noted = nullptr;  ///< The stream that torch_npu takes to be bound.
  void* bound = nullptr;
  int bind_error = 0;
};

[[gnu::visibility("default")]] State& state();

}  // namespace mock_torch_npu
