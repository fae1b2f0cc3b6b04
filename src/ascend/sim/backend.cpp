#include "ascend/sim/backend.h"

#include <fmt/format.h>

#include <cstdio>
#include <mutex>
#include <new>
#include <stdexcept>

#include "ascend/op_host/tiling.h"
#include "ascend/op_host/walk.h"
#include "ascend/sim/kernels.h"
#include "ascend/sim/packing.h"
#include "ascsim/ascsim.h"
#include "core/checks.h"

namespace fusedops::ascend {
namespace {

/// One launch, which may touch only the tensors that it is shown.
class Launch {
 public:
  Launch(std::string_view op, const Context& context)
      : op_(op),
        context_(context),
        chip_(chip_of(context.device)),
        options_(ascsim::Options::from_environment()) {
    if (context.threads > 0) options_.threads = context.threads;
    options_.timing = context.report != nullptr;
    options_.name = op;
    options_.cancelled = context.cancelled;
  }

  [[nodiscard]] Chip chip() const {
    return {chip_.arch, chip_.vector_cores, options_.usable_ub_bytes.value_or(chip_.ub_bytes)};
  }

  Address tensor(const void* data, DType dtype, const Walk& walk, const Strides& strides) {
    std::int64_t last =
        (walk.columns.extent - 1) * strides.column + (walk.rows.extent - 1) * strides.row;
    for (std::uint32_t i = 0; i < walk.outer_loops; ++i) {
      last += (walk.outer[i] - 1) * strides.outer[i];
    }
    return memory(data, (last + 1) * element_size(dtype));
  }

  template <class Data, class Kernel, class... Tensors>
  Status run(const Tiling<Data>& tiling, bool packed, Kernel kernel, Tensors... tensors) {
    options_.tiling_key = tiling.key;
    Address data = memory(&tiling.data, sizeof tiling.data);
    const ascsim::Report report =
        ascsim::launch(chip_.name, options_, tiling.blocks, kernel, tensors..., nullptr, data);
    if (!report.ok()) {
      return {StatusCode::device_error,
              fmt::format("{}: the simulator found a fault in the kernel on {}\n{}", op_,
                          chip_.name, to_string(report))};
    }
    if (static std::once_flag said; !report.checked) {
      std::call_once(said, [&] { std::fputs(to_string(report).c_str(), stderr); });
    }
    if (context_.report != nullptr && report.timing) {
      const ascsim::Timing& t = *report.timing;
      const Tile tile = largest_tile(tiling.data.walk);
      *context_.report = {static_cast<int>(tiling.blocks),
                          std::int64_t{tile.rows} * tile.planes,
                          tile.columns,
                          ub_bytes(tiling.data),
                          packed,
                          {t.task_us, t.launch_us, t.vec_us, t.scalar_us, t.mte2_us, t.mte3_us,
                           t.hbm_us, t.bank_conflict_us, name_of(t.bound)}};
    }
    return {};
  }

 private:
  Address memory(const void* data, std::size_t bytes) {
    options_.buffers.push_back({data, bytes});
    return static_cast<Address>(const_cast<void*>(data));
  }

  std::string_view op_;
  const Context& context_;
  const ascsim::Chip& chip_;
  ascsim::Options options_;
};

template <class Body>
Status guarded(std::string_view op, Body body) {
  try {
    return body();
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

template <GateKernel* on_2201, GateKernel* on_3510>
Status run_gate(const core::Call& call, const Context& context) {
  return guarded(call.op->name, [&] {
    Launch launch(call.op->name, context);
    const ops::GateProblem p = ops::fold_gate(call);
    const Tiling<GateTiling> tiling = tile_gate(p, launch.chip());
    const GateTiling& t = tiling.data;
    return launch.run(tiling, false, launch.chip().arch == 2201 ? on_2201 : on_3510,
                      launch.tensor(p.a, p.dtype, t.walk, t.a.strides),
                      launch.tensor(p.b, p.dtype, t.walk, t.b.strides),
                      launch.tensor(p.out, p.dtype, t.walk, t.y.strides));
  });
}

Status run_norm(const core::Call& call, const Context& context) {
  return guarded(call.op->name, [&]() -> Status {
    Launch launch(call.op->name, context);
    const ops::LayerNormProblem given = ops::fold_norm(call);
    PackedNorm packed(given, context);
    const ops::LayerNormProblem& p = packed.problem();
    const Tiling<LayerNormTiling> tiling = tile_norm(p, launch.chip());
    const LayerNormTiling& t = tiling.data;
    FUSEDOPS_TRY(launch.run(tiling, packed.has_copies(),
                            launch.chip().arch == 2201 ? layer_norm_fwd_2201 : layer_norm_fwd_3510,
                            launch.tensor(p.x.data, p.dtype, t.walk, t.x.strides),
                            launch.tensor(p.weight.data, p.weight_dtype, t.walk, t.weight.strides),
                            launch.tensor(p.bias.data, p.weight_dtype, t.walk, t.bias.strides),
                            launch.tensor(p.z.data, p.dtype, t.walk, t.z.strides),
                            launch.tensor(p.y.data, p.dtype, t.walk, t.y.strides),
                            launch.tensor(p.mean.data, DType::float32, t.walk, t.mean.strides),
                            launch.tensor(p.rstd.data, DType::float32, t.walk, t.rstd.strides)));
    packed.unpack();
    return {};
  });
}

}  // namespace

const ascsim::Chip& chip_of(Device device) {
  return ascsim::find_chip(device.name().substr(std::size("sim:") - 1));
}

core::Runner simulated_backend(const core::Operator& op) {
#define FUSEDOPS_FIND(name, Name) \
  if (&op == &ops::name) return run_gate<name##_2201, name##_3510>;
  FUSEDOPS_GATES(FUSEDOPS_FIND)
#undef FUSEDOPS_FIND
  return &op == &ops::layer_norm_fwd ? run_norm : nullptr;
}

}  // namespace fusedops::ascend
