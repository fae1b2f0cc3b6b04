#pragma once

// From a call to the back end of its device. Every way in ends here.

#include "core/backend.h"

namespace fusedops::api {

/// Null if that kind of device lacks the operator in this build.
core::Runner runner_for(const core::Operator& op, DeviceKind kind);

/// The same, but it refuses a context that cannot run the operator.
Status find_runner(const core::Operator& op, const Context& context, core::Runner& runner);

/// For a call that has passed `core::check`.
Status run_checked(const core::Call& call, const Context& context);

Status run(const core::Call& call, const Context& context);

}  // namespace fusedops::api
