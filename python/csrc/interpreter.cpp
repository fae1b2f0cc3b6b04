#include "interpreter.h"

#include <utility>

// These are the same in every version of Python. They are weak, and declared here, so that the
// library also loads in a C++ program, and builds without Python's headers.
extern "C" {
#define FUSEDOPS_FROM_PYTHON __attribute__((weak, visibility("default")))
FUSEDOPS_FROM_PYTHON int PyGILState_Ensure();
FUSEDOPS_FROM_PYTHON void PyGILState_Release(int state);
FUSEDOPS_FROM_PYTHON int PyContextVar_Get(void* variable, void* otherwise, void** value);
FUSEDOPS_FROM_PYTHON std::ptrdiff_t PyTuple_Size(void* tuple);
FUSEDOPS_FROM_PYTHON void* PyTuple_GetItem(void* tuple, std::ptrdiff_t index);
FUSEDOPS_FROM_PYTHON long long PyLong_AsLongLong(void* value);
FUSEDOPS_FROM_PYTHON void Py_DecRef(void* value);
FUSEDOPS_FROM_PYTHON int PyErr_CheckSignals();
FUSEDOPS_FROM_PYTHON void PyErr_Fetch(void** type, void** value, void** traceback);
FUSEDOPS_FROM_PYTHON void PyErr_Restore(void* type, void* value, void* traceback);
FUSEDOPS_FROM_PYTHON int Py_AddPendingCall(int (*function)(void*), void* argument);
}

namespace fusedops::python {
namespace {

class Gil {
 public:
  Gil() = default;
  Gil(const Gil&) = delete;
  Gil& operator=(const Gil&) = delete;
  ~Gil() { PyGILState_Release(state_); }

 private:
  int state_ = PyGILState_Ensure();
};

struct Exception {
  void* type = nullptr;
  void* value = nullptr;
  void* traceback = nullptr;
};

// Only the main thread handles signals, and only it runs pending calls.
thread_local Exception pending;
thread_local bool is_scheduled = false;

int raise_pending(void* /*unused*/) {
  const auto [type, value, traceback] = std::exchange(pending, {});
  is_scheduled = false;
  PyErr_Restore(type, value, traceback);
  return -1;
}

}  // namespace

std::vector<std::int64_t> value_of_context_variable(void* variable) {
  const Gil gil;
  void* value = nullptr;
  PyContextVar_Get(variable, nullptr, &value);
  std::vector<std::int64_t> numbers(PyTuple_Size(value));
  for (std::ptrdiff_t i = 0; std::int64_t& number : numbers) {
    number = PyLong_AsLongLong(PyTuple_GetItem(value, i++));
  }
  Py_DecRef(value);
  return numbers;
}

bool is_interrupted() {
  if (is_scheduled) return true;
  const Gil gil;
  if (pending.type == nullptr) {
    if (PyErr_CheckSignals() == 0) return false;
    PyErr_Fetch(&pending.type, &pending.value, &pending.traceback);
  }
  is_scheduled = Py_AddPendingCall(raise_pending, nullptr) == 0;  // Its queue can be full.
  return is_scheduled;
}

}  // namespace fusedops::python
