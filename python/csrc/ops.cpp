// torch.ops.fusedops.*: one kernel, which reads each operator's description.

#include <torch/csrc/stable/library.h>

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "api/dispatch.h"
#include "on_cuda.h"
#include "on_host.h"
#include "ops/operators.h"
#include "schema.h"
#include "tensors.h"

namespace fusedops::python {
namespace {

using torch::stable::detail::from;
using torch::stable::detail::to;

/// Memory from PyTorch's allocator, which reuses it in the order of its stream, so this may end
/// before the kernel.
class TorchWorkspace final : public Workspace {
 public:
  TorchWorkspace(std::string_view op, Place place) : op_(op), place_(place) {}

  void* allocate(std::size_t bytes) override {
    const Dims floats{static_cast<std::int64_t>(bytes / sizeof(float) + 1)};
    buffers_.push_back(python::allocate(op_, DType::float32, floats, place_));
    return buffers_.back().view.data;
  }

 private:
  std::string_view op_;
  Place place_;
  std::vector<Output> buffers_;
};

/// A call's arguments, by slot.
struct Arguments {
  /// Takes over all that is on the stack before it refuses anything, which would leak the rest.
  Arguments(const core::Operator& op, bool has_out, const StableIValue* stack) : call(op) {
    const auto take = [&](std::size_t slot) {
      if (!is_given(op.tensors[slot], has_out)) return;
      const StableIValue value = *stack++;
      tensors[slot] =
          op.tensors[slot].is_required() ? to<Tensor>(value) : to<std::optional<Tensor>>(value);
    };
    for (std::size_t slot = 0; slot < op.inputs; ++slot) take(slot);
    Status refusal;
    const auto note = [&](Status status) {
      if (!status.ok()) refusal = std::move(status);
    };
    for (std::size_t i = 0; i < op.options.size(); ++i, ++stack) {
      core::Value& option = call.options[i];
      if (op.options[i].choices.size() != 0) {
        note(core::choose(call, i, take_string(to<StringHandle>(*stack))));
      } else if (core::may_be_unset(op.options[i])) {
        note(core::set_optional(call, i, to<std::optional<double>>(*stack)));
      } else if (std::holds_alternative<bool>(option)) {
        option = to<bool>(*stack);
      } else if (std::holds_alternative<std::int64_t>(option)) {
        option = to<std::int64_t>(*stack);
      } else {
        core::set_number(call, i, to<double>(*stack));
      }
    }
    for (std::size_t slot = op.inputs; slot < op.tensors.size(); ++slot) take(slot);
    require(refusal);

    // These first: making a copy-on-write tensor writable moves its data.
    for_each_written([](std::size_t /*slot*/, const Tensor& tensor) {
      if (tensor.defined()) (void)tensor.mutable_data_ptr();
    });
    for (std::size_t slot = 0; slot < op.tensors.size(); ++slot) {
      if (const std::optional<Tensor>& tensor = tensors[slot]) read(*tensor, call, slot);
    }
  }

  void for_each_written(const auto& visit) const {
    for (std::size_t slot = 0; slot < call.op->tensors.size(); ++slot) {
      const std::optional<Tensor>& tensor = tensors[slot];
      if (tensor && call.op->tensors[slot].is_written()) visit(slot, *tensor);
    }
  }

  /// Refuses tensors on different devices.
  [[nodiscard]] Place place() const {
    const Place first = place_of(tensors[0].value());  // NOLINT(bugprone-unchecked-optional-access)
    for (std::size_t slot = 1; slot < call.op->tensors.size(); ++slot) {
      const std::optional<Tensor>& tensor = tensors[slot];
      if (!tensor || place_of(*tensor) == first) continue;
      require(core::refuse(call.op->name, "{} is on {} and {} on {}; expected one device",
                           call.op->tensors[0].name, to_text(first), call.op->tensors[slot].name,
                           to_text(place_of(*tensor))));
    }
    return first;
  }

  core::Call call;
  std::array<std::optional<Tensor>, core::max_tensors> tensors;
};

template <class Site>
void run(const core::Operator& op, bool has_out, StableIValue* stack) {
  Arguments given(op, has_out, stack);
  core::Call& call = given.call;
  core::OutputShapes shapes;
  require(core::check_inputs(call, shapes));
  const Place place = given.place();
  const Site site(place);
  std::array<std::optional<Tensor>, std::tuple_size_v<core::OutputShapes>> results;
  for (std::size_t slot = op.inputs; slot < op.tensors.size(); ++slot) {
    if (given.tensors[slot]) continue;
    Output output = allocate(op.name, call.type_for(slot), shapes[slot - op.inputs].dims, place);
    call.tensors[slot] = output.view;
    results[slot - op.inputs] = std::move(output.tensor);
  }
  require(core::check_outputs(call, shapes));

  TorchWorkspace workspace(op.name, place);
  Context context = site.context();
  context.workspace = &workspace;
  // If Ctrl-C ends the call, the caller's tensors are put back as they were, and Python raises.
  std::vector<std::pair<Tensor, Tensor>> saved;
  if (context.cancelled != nullptr) {
    given.for_each_written([&](std::size_t /*slot*/, const Tensor& tensor) {
      saved.emplace_back(tensor, copy_of(tensor));
    });
  }
  if (const Status status = api::run_checked(call, context);
      status.code() == StatusCode::cancelled) {
    for (const auto& [tensor, before] : saved) assign(tensor, before);
  } else {
    require(status);
  }
  for (const std::optional<Tensor>& result : results) {
    if (result) *stack++ = from(*result);
  }
}

template <class Site, const core::Operator& op, bool has_out>
void kernel(StableIValue* stack, std::uint64_t /*inputs*/, std::uint64_t /*outputs*/) {
  run<Site>(op, has_out, stack);
}

template <class Site>
void register_kernels(auto& library) {
#define FUSEDOPS_REGISTER(name, Name)                  \
  library.impl(#name, kernel<Site, ops::name, false>); \
  library.impl(#name ".out", kernel<Site, ops::name, true>);
  FUSEDOPS_OPERATORS(FUSEDOPS_REGISTER)
}

}  // namespace

STABLE_TORCH_LIBRARY(fusedops, m) {
  for (const core::Operator* op : ops::all) {
    for (const bool has_out : {false, true}) m.def(schema_of(*op, has_out).c_str());
  }
}

STABLE_TORCH_LIBRARY_IMPL(fusedops, CPU, m) { register_kernels<OnHost>(m); }

// Also in a build without the CUDA back end, which then says so.
STABLE_TORCH_LIBRARY_IMPL(fusedops, CUDA, m) { register_kernels<OnCuda>(m); }

}  // namespace fusedops::python
