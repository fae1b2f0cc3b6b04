#pragma once

// What a kernel needs of Python, which PyTorch calls it without. Both functions take the GIL.

#include <cstdint>
#include <vector>

namespace fusedops::python {

/// What a `ContextVar[tuple[int, ...]]` with a default holds for the calling thread or asyncio
/// task.
std::vector<std::int64_t> value_of_context_variable(void* variable);

/// Runs Python's handlers for the signals that have come. If one raises, as that of Ctrl-C does,
/// this is true until the call returns to Python, where the exception is raised before any result
/// is seen. A C++ exception could not carry it: PyTorch would make a RuntimeError of that.
bool is_interrupted();

}  // namespace fusedops::python
