#include "interpreter.h"

#include <utility>

#include "python_api.h"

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
