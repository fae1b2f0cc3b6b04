#include "ascend/sim/backend.h"

#include <fmt/format.h>

#include <cstdio>
#include <mutex>
#include <new>
#include <stdexcept>

#include "ascend/sim/packing.h"
#include "ascsim/ascsim.h"
#include "cpu/sequences.h"
#include "ops/operators.h"

namespace fusedops::ascend {
namespace {

using Address = std::uint8_t*;
/// Each tensor, the workspace and the tiling data.
using Addresses = std::array<Address, core::max_tensors + 2>;
using Launcher = ascsim::Report(const char* chip, const ascsim::Options& options,
                                std::uint32_t blocks, const Addresses& arguments);

template <const core::Operator& op, class = std::make_index_sequence<op.tensors.size() + 2>>
struct Entry;

template <const core::Operator& op, std::size_t... index>
struct Entry<op, std::index_sequence<index...>> {
  template <std::size_t>
  using Argument = Address;
  using Kernel = void(Argument<index>...);

  template <Kernel* kernel>
  static ascsim::Report launch(const char* chip, const ascsim::Options& options,
                               std::uint32_t blocks, const Addresses& arguments) {
    return ascsim::launch(chip, options, blocks, kernel, arguments[index]...);
  }
};

}  // namespace

// The build gives each entry point its architecture's number, since CANN wants one name for both.
#define FUSEDOPS_DECLARE(name, Name) extern "C" Entry<ops::name>::Kernel name##_2201, name##_3510;
FUSEDOPS_OPERATORS(FUSEDOPS_DECLARE)

namespace {

/// Null if the operator has no kernels.
Launcher* launcher_of(const core::Operator& op, int arch) {
#define FUSEDOPS_FIND(name, Name)                               \
  if (&op == &ops::name)                                        \
    return arch == 2201 ? Entry<ops::name>::launch<name##_2201> \
                        : Entry<ops::name>::launch<name##_3510>;
  FUSEDOPS_OPERATORS(FUSEDOPS_FIND)
  return nullptr;
}

/// The kernel may touch only the tensors that it is shown.
Status run(const core::Call& given, const Context& context, std::optional<Shares> shares) {
  const core::Operator& op = *given.op;
  const ascsim::Chip& chip = chip_of(context.device);
  FUSEDOPS_TRY(check_types(given, chip.arch));
  ascsim::Options options = ascsim::Options::from_environment();
  Packed packed(given, context);
  const core::Call& call = packed.call();
  const Plan plan = plan_launch(call, {chip.arch, chip.vector_cores,
                                       options.usable_ub_bytes.value_or(chip.ub_bytes), shares});
  if (context.threads > 0) options.threads = context.threads;
  options.timing = context.report != nullptr;
  options.name = op.name;
  options.cancelled = context.cancelled;
  options.tiling_key = plan.key;

  Addresses arguments{};
  const auto show = [&](std::size_t index, const void* data, std::size_t bytes) {
    options.buffers.push_back({data, bytes});
    arguments[index] = static_cast<Address>(const_cast<void*>(data));
  };
  for (std::size_t slot = 0; slot < op.tensors.size(); ++slot) {
    if (!call.tensors[slot] || core::is_empty(call[slot].shape)) continue;
    show(slot, call[slot].data, core::byte_span(call[slot]).value_or(0));
  }
  show(op.tensors.size() + 1, plan.data.data(), plan.data.size());
  const ascsim::Report report =
      launcher_of(op, chip.arch)(chip.name, options, plan.blocks, arguments);
  if (!report.findings.empty()) {  // Our own kernels are allowed no warning.
    return {StatusCode::device_error,
            fmt::format("{}: the simulator found a fault in the kernel on {}\n{}", op.name,
                        chip.name, to_string(report))};
  }
  if (static std::once_flag said; !report.checked) {
    std::call_once(said, [&] { std::fputs(to_string(report).c_str(), stderr); });
  }
  if (context.report != nullptr && report.timing) {
    const ascsim::Timing& t = *report.timing;
    *context.report = {static_cast<int>(plan.blocks),
                       std::int64_t{plan.largest.rows} * plan.largest.planes,
                       plan.largest.columns,
                       plan.ub_bytes,
                       packed.has_copies(),
                       {t.task_us, t.launch_us, t.vec_us, t.scalar_us, t.mte2_us, t.mte3_us,
                        t.hbm_us, t.bank_conflict_us, name_of(t.bound), name_of(t.start),
                        t.error.median, t.error.worst, t.error.basis}};
  }
  packed.unpack();
  return {};
}

}  // namespace

Status simulate(const core::Call& call, const Context& context, std::optional<Shares> shares) {
  const std::string_view op = call.op->name;
  try {
    return run(call, context, shares);
  } catch (const std::invalid_argument& error) {  // A bad ASCSIM_* variable.
    return core::refuse(op, "{}", error.what());
  } catch (const ascsim::Cancelled&) {
    return {StatusCode::cancelled, fmt::format("{}: cancelled", op)};
  } catch (const std::bad_alloc&) {
    return {StatusCode::out_of_memory, fmt::format("{}: out of memory in the simulator", op)};
  } catch (const std::exception& error) {
    return {StatusCode::device_error,
            fmt::format("{}: the simulator failed: {}", op, error.what())};
  }
}

const ascsim::Chip& chip_of(Device device) {
  return ascsim::find_chip(device.name().substr(std::size("sim:") - 1));
}

core::Runner simulated_backend(const core::Operator& op) {
  if (launcher_of(op, 2201) == nullptr) return nullptr;
  if (!ops::has_sequences(op)) {
    return
        [](const core::Call& call, const Context& context) { return simulate(call, context, {}); };
  }
  // A chip could not refuse bad indices, but here they are in host memory.
  return [](const core::Call& call, const Context& context) {
    std::vector<cpu::Sequence> sequences;
    FUSEDOPS_TRY(cpu::read_sequences(call.op->name, ops::sequences_of(call),
                                     ops::as_batch(call, 0).shape, sequences));
    return core::is_empty(call[call.op->inputs].shape) ? Status() : simulate(call, context, {});
  };
}

}  // namespace fusedops::ascend
