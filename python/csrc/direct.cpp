// A way from Python to the CPU's kernels that skips PyTorch's dispatcher, which for one token takes
// twice as long as they do.
//
// It takes only a call that is plain in every way, and that passes the checks. For any other it
// writes nothing and gives NotImplemented, so the dispatcher still decides all else, and words
// every refusal. _dispatch/direct.py knows what may be watching a call, and this file each
// argument.

// DLPack is a stable ABI of its own, which PyTorch's copy of the header does not allow for.
#pragma push_macro("TORCH_TARGET_VERSION")
#undef TORCH_TARGET_VERSION
#include <ATen/dlpack.h>
#pragma pop_macro("TORCH_TARGET_VERSION")

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "api/dispatch.h"
#include "on_host.h"
#include "ops/operators.h"
#include "python_api.h"
#include "tensors.h"

namespace fusedops::python {
namespace {

struct Release {
  void operator()(void* object) const { Py_DecRef(object); }
};
using Owned = std::unique_ptr<void, Release>;

template <class... Objects>
Owned invoke(void* function, Objects*... arguments) {
  return Owned(PyObject_CallFunctionObjArgs(function, arguments..., nullptr));
}

/// A question that raises counts as answered with yes.
template <class... Objects>
bool asks(void* function, Objects*... arguments) {
  const Owned answer = invoke(function, arguments...);
  return answer == nullptr || PyObject_IsTrue(answer.get()) != 0;
}

void* shared(void* object) {
  Py_IncRef(object);
  return object;
}

/// What direct.py lends, for as long as the process runs.
struct Kit {
  explicit Kit(void* dict) : named(shared(dict)) {
    for (const core::TypeFacts& type : core::all_types) {
      dtypes.at(static_cast<std::size_t>(type.dtype)) = get(std::string(type.name).c_str());
    }
  }

  [[nodiscard]] void* get(const char* name) const { return PyDict_GetItemString(named, name); }

  void* named;
  void *none = get("None"), *declined = get("NotImplemented");
  void *bool_type = get("bool_type"), *int_type = get("int_type");
  void *float_type = get("float_type"), *str_type = get("str_type");
  void *tensor_type = get("Tensor"), *parameter_type = get("Parameter");
  void *is_neg = get("is_neg"), *requires_grad = get("requires_grad");
  void* storage_offset = get("storage_offset");
  void *is_inference = get("is_inference"), *is_inference_mode = get("is_inference_mode");
  void *empty_strided = get("empty_strided"), *increment_version = get("increment_version");
  const DLPackExchangeAPI* exchange = static_cast<const DLPackExchangeAPI*>(
      PyCapsule_GetPointer(get("exchange"), "dlpack_exchange_api"));
  std::array<void*, core::all_types.size()> dtypes{};
};

std::optional<DType> dtype_of(DLDataType type) {
  constexpr std::array<DLDataTypeCode, core::all_types.size()> codes{
      kDLFloat, kDLFloat, kDLBfloat, kDLFloat8_e4m3fn, kDLInt, kDLInt, kDLInt, kDLBool};
  for (const core::TypeFacts& own : core::all_types) {
    if (type.code == codes.at(static_cast<std::size_t>(own.dtype)) &&
        type.bits == 8 * element_size(own.dtype) && type.lanes == 1) {
      return own.dtype;
    }
  }
  return std::nullopt;
}

std::string_view text_of(void* string) {
  std::ptrdiff_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(string, &size);
  return text == nullptr ? "" : std::string_view(text, size);
}

/// It takes over the objects. Null if one of them is.
template <class Make>
Owned tuple_of(std::size_t size, Make make) {
  Owned tuple(PyTuple_New(static_cast<std::ptrdiff_t>(size)));
  for (std::size_t i = 0; tuple != nullptr && i < size; ++i) {
    void* item = make(i);
    if (item == nullptr) return nullptr;
    PyTuple_SetItem(tuple.get(), static_cast<std::ptrdiff_t>(i), item);
  }
  return tuple;
}

Owned tuple_of(const Dims& dims) {
  return tuple_of(dims.rank(), [&](std::size_t axis) { return PyLong_FromLongLong(dims[axis]); });
}

/// Each step returns false to decline, and may leave an exception set.
class DirectCall {
 public:
  DirectCall(const Kit& kit, const core::Operator& op) : kit_(kit), op_(op), call_(op) {}

  /// The tuple has the first inputs. The dict has options, and any outputs that are given.
  bool read(void* tensors, void* named) {
    const std::ptrdiff_t count = PyTuple_Size(tensors);
    if (count < 0 || std::cmp_greater(count, op_.inputs)) return false;
    for (std::ptrdiff_t slot = 0; slot < count; ++slot) {
      void* tensor = PyTuple_GetItem(tensors, slot);
      if (tensor != kit_.none && !take(tensor, slot)) return false;
    }
    void* key = nullptr;
    void* value = nullptr;
    for (std::ptrdiff_t position = 0; PyDict_Next(named, &position, &key, &value) != 0;) {
      const std::string_view name = text_of(key);
      const auto* option = std::ranges::find(op_.options, name, &core::Option::name);
      const bool is_taken = option != op_.options.end()
                                ? take_option(value, option - op_.options.begin())
                                : take(value, op_.slot_of(name));
      if (!is_taken) return false;
    }
    return true;
  }

  bool allocate(bool with_statistics) {
    core::OutputShapes shapes;
    if (!core::check_inputs(call_, shapes).ok()) return false;
    for (std::size_t slot = op_.inputs; slot < op_.tensors.size(); ++slot) {
      if (call_.tensors[slot] || !(with_statistics || op_.tensors[slot].is_required())) continue;
      const Dims& shape = shapes[slot - op_.inputs].dims;
      const Owned sizes = tuple_of(shape);
      const Owned strides = tuple_of(contiguous_strides(shape));
      if (sizes == nullptr || strides == nullptr) return false;
      Owned& result = results_.at(result_count_++);
      result = invoke(kit_.empty_strided, sizes.get(), strides.get(),
                      kit_.dtypes.at(static_cast<std::size_t>(call_.type_for(slot))));
      if (result == nullptr || !view(result.get(), slot)) return false;
      ask_for_huge_pages(call_.writable(slot));
    }
    return core::check_outputs(call_, shapes).ok();
  }

  bool run() {
    // The versions come first, as they could fail. A backward pass may have saved those tensors.
    if (changed_count_ != 0) {
      const Owned changed = tuple_of(changed_count_, [&](auto i) { return shared(changed_[i]); });
      if (changed == nullptr || invoke(kit_.increment_version, changed.get()) == nullptr) {
        return false;
      }
    }
    const std::unique_ptr<void, decltype(&PyEval_RestoreThread)> without_gil(PyEval_SaveThread(),
                                                                             PyEval_RestoreThread);
    return api::run_checked(call_, {.threads = torch_threads()}).ok();
  }

  /// As the dispatcher gives them. Null if there is no memory.
  void* results() {
    if (result_count_ == 0) return shared(kit_.none);
    if (result_count_ == 1) return results_[0].release();
    return tuple_of(result_count_, [&](std::size_t i) { return results_[i].release(); }).release();
  }

 private:
  bool take(void* tensor, std::size_t slot) {
    const bool is_written = op_.tensors[slot].is_written();
    if (is_written) {
      changed_.at(changed_count_++) = tensor;
      if (!asks(kit_.is_inference_mode) && asks(kit_.is_inference, tensor)) return false;
    }
    if (const auto* same = std::ranges::find(given_, tensor); same != given_.end()) {
      call_.tensors[slot] = call_[same - given_.begin()];
      return true;
    }
    given_[slot] = tensor;
    const Owned type(PyObject_Type(tensor));
    if (type.get() != kit_.tensor_type && type.get() != kit_.parameter_type) return false;
    if (asks(kit_.is_neg, tensor) || (records_ && asks(kit_.requires_grad, tensor))) return false;
    if (!view(tensor, slot)) return false;
    // No view lies this far into its storage, so a higher address spares the question.
    constexpr std::uintptr_t far = std::uintptr_t{1} << 44U;
    const ConstTensorView& seen = call_[slot];
    if (std::bit_cast<std::uintptr_t>(seen.data) > far) return true;
    const Owned offset = invoke(kit_.storage_offset, tensor);
    return offset != nullptr && has_memory(seen.data, PyLong_AsLongLong(offset.get()), seen.dtype);
  }

  /// DLPack refuses a tensor that has no strides.
  bool view(void* tensor, std::size_t slot) {
    DLTensor seen;
    if (kit_.exchange->dltensor_from_py_object_no_sync(tensor, &seen) != 0) return false;
    const std::optional<DType> dtype = dtype_of(seen.dtype);
    if (seen.device.device_type != kDLCPU || !dtype) return false;
    const auto rank = static_cast<std::size_t>(seen.ndim);
    call_.tensors[slot].emplace(static_cast<const char*>(seen.data) + seen.byte_offset, *dtype,
                                Dims(seen.shape, rank), Dims(seen.strides, rank));
    return true;
  }

  bool take_option(void* value, std::size_t index) {
    const core::Option& option = op_.options[index];
    const Owned owned_type(PyObject_Type(value));
    const void* type = owned_type.get();
    if (option.choices.size() != 0) {
      return type == kit_.str_type && core::choose(call_, index, text_of(value)).ok();
    }
    if (std::holds_alternative<bool>(option.fallback)) {
      if (type == kit_.bool_type) call_.options[index] = PyObject_IsTrue(value) != 0;
      return type == kit_.bool_type;
    }
    const bool is_whole = std::holds_alternative<std::int64_t>(option.fallback);
    if (type == kit_.int_type) {
      int overflow = 0;
      const std::int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
      call_.options[index] = number;
      if (is_whole || overflow != 0) return overflow == 0;
    } else if (is_whole || type != kit_.float_type) {
      return false;
    }
    return core::set_optional(call_, index, PyFloat_AsDouble(value)).ok();
  }

  const Kit& kit_;
  const core::Operator& op_;
  core::Call call_;
  const bool records_ = aoti_torch_grad_mode_is_enabled();
  std::array<void*, core::max_tensors> given_{};
  std::array<void*, core::max_outputs + 1> changed_{};
  std::array<Owned, core::max_outputs> results_;
  std::size_t changed_count_ = 0;
  std::size_t result_count_ = 0;
};

std::optional<Kit> lent;

/// `function(tensors, named)`. A third argument leaves the statistics out.
void* call_directly(void* self, void* const* arguments, std::ptrdiff_t count) {
  const Kit& kit = *lent;  // NOLINT(bugprone-unchecked-optional-access)
  try {
    DirectCall call(kit, *ops::all.at(PyLong_AsLongLong(self)));
    if (count >= 2 && OnHost::is_cpu() && call.read(arguments[0], arguments[1]) &&
        call.allocate(count == 2) && call.run()) {
      return call.results();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the dispatcher will say it.
  }
  PyErr_Clear();
  return shared(kit.declined);
}

}  // namespace
}  // namespace fusedops::python

/// For ctypes: Python's function for the operator of that name.
extern "C" [[gnu::visibility("default")]] void* fusedops_direct_function(const char* name,
                                                                         void* kit) {
  using namespace fusedops;
  constexpr int fast_call = 0x80;
  static PyMethodDef method{"direct", python::call_directly, fast_call, nullptr};
  if (!python::lent) python::lent.emplace(kit);
  const auto* found = std::ranges::find(ops::all, std::string_view(name), &core::Operator::name);
  const python::Owned index(PyLong_FromLongLong(found - ops::all.begin()));
  return PyCFunction_NewEx(&method, index.get(), nullptr);
}
