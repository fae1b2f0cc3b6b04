// What lies under fusedops.simulate and fusedops.last_launch.

#include "simulation.h"

#include <torch/csrc/stable/library.h>

#include <atomic>
#include <bit>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "ascsim/ascsim.h"
#include "interpreter.h"
#include "tensors.h"

namespace fusedops::python {
namespace {

std::mutex mutex;
std::map<std::int64_t, Device> open_blocks;
std::int64_t latest_block = 0;
/// Python's variable with the numbers of the caller's blocks. It is null while none is open, which
/// spares every other call the GIL.
std::atomic<void*> callers_blocks = nullptr;

thread_local LaunchReport this_report;

std::int64_t open_simulation(StringHandle name, std::int64_t variable) {
  const std::string chip = take_string(name);
  Device device;
  if (!Device::parse(chip, device).ok() || device.kind() != DeviceKind::sim) {
    std::string names;
    for (const ascsim::Chip& known : ascsim::chips()) names += fmt::format(", {}", known.name);
    require(core::refuse("simulate", "chip is '{}'; expected 910b, 950{}", chip, names));
  }
  const std::scoped_lock lock(mutex);
  open_blocks[++latest_block] = device;
  callers_blocks = std::bit_cast<void*>(variable);
  return latest_block;
}

void close_simulation(std::int64_t block) {
  const std::scoped_lock lock(mutex);
  open_blocks.erase(block);
  if (open_blocks.empty()) callers_blocks = nullptr;
}

std::tuple<std::int64_t, std::int64_t, std::int64_t, std::int64_t, bool> last_launch() {
  const LaunchReport& r = this_report;
  return {r.blocks, r.tile_rows, r.tile_columns, r.ub_bytes, r.packed};
}

std::tuple<double, double, double, double, double, double, double, double, std::string, std::string,
           double, double, std::string>
last_time() {
  const ModelledTime& t = this_report.time;
  return {t.task_us,      t.launch_us,   t.vec_us,           t.scalar_us, t.mte2_us,
          t.mte3_us,      t.hbm_us,      t.bank_conflict_us, t.bound,     t.start,
          t.median_error, t.worst_error, t.error_basis};
}

}  // namespace

bool is_any_simulation_open() { return callers_blocks != nullptr; }

void apply_simulation(Context& context) {
  void* variable = callers_blocks;
  if (variable == nullptr) return;
  const std::vector<std::int64_t> blocks = value_of_context_variable(variable);
  const std::scoped_lock lock(mutex);
  for (const std::int64_t block : blocks) {
    const auto found = open_blocks.find(block);
    if (found == open_blocks.end()) continue;
    context.device = found->second;
    context.report = &this_report;
    context.cancelled = is_interrupted;
  }
}

STABLE_TORCH_LIBRARY_FRAGMENT(fusedops, m) {
  m.def("_open_simulation(str chip, int variable) -> int");
  m.def("_close_simulation(int block) -> ()");
  m.def("_last_launch() -> (int, int, int, int, bool)");
  m.def(
      "_last_time() -> (float, float, float, float, float, float, float, float, str, str, float, "
      "float, str)");
}

STABLE_TORCH_LIBRARY_IMPL(fusedops, CompositeExplicitAutograd, m) {
  m.impl("_open_simulation", TORCH_BOX(&open_simulation));
  m.impl("_close_simulation", TORCH_BOX(&close_simulation));
  m.impl("_last_launch", TORCH_BOX(&last_launch));
  m.impl("_last_time", TORCH_BOX(&last_time));
}

}  // namespace fusedops::python
