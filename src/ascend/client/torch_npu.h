#pragma once

// What we use of torch_npu. It is found by name in the process, so that no build needs it.

#include <cstdint>
#include <string_view>

#include "fusedops/device.h"
#include "fusedops/status.h"

namespace fusedops::npu {

/// Under torch_npu, each of an operator's two phases binds its stream's limit on cores to the
/// thread that it runs on. Any other program binds its streams itself, as CANN asks.
enum class Phase : std::uint8_t { first, queued_second };

/// Returns acl's code.
int bind_core_limit(Phase phase, void* stream);

/// Its task queue, for the thread's current stream. `op` is for the message of a failure.
Status find_task_queue(std::string_view op, HostQueue*& queue);

}  // namespace fusedops::npu
