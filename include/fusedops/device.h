#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fusedops/export.h"
#include "fusedops/status.h"

namespace fusedops {

enum class DeviceKind : std::uint8_t { cpu, cuda, sim, npu };

/// Where an operator runs. The default is the CPU.
class FUSEDOPS_API Device {
 public:
  /// Reads, in any letter case, `cpu`, `cuda`, `cuda:N`, `npu`, `npu:N` or a simulated Ascend chip,
  /// such as `sim:910b3`, `Ascend910B3` or `A3`. A device can be named even if this build lacks it;
  /// operators then return `StatusCode::unavailable`.
  static Status parse(std::string_view name, Device& device);

  /// The calling thread's current NVIDIA GPU.
  static Device cuda() { return of_kind(DeviceKind::cuda); }

  /// The calling thread's current Ascend chip, through aclnn and the installed operator package.
  static Device npu() { return of_kind(DeviceKind::npu); }

  [[nodiscard]] DeviceKind kind() const { return kind_; }
  /// The N of `cuda:N` or `npu:N`. A call is refused unless that is the thread's current device.
  [[nodiscard]] std::optional<int> index() const {
    if (kind_ == DeviceKind::sim || unit_ < 0) return std::nullopt;
    return unit_;
  }
  /// The canonical spelling, such as `sim:910b3` or `cuda:1`.
  [[nodiscard]] std::string name() const {
    std::string text = spelling();
    if (const std::optional<int> number = index()) text.append(":").append(std::to_string(*number));
    return text;
  }

  friend bool operator==(Device a, Device b) { return a.kind_ == b.kind_ && a.unit_ == b.unit_; }
  friend bool operator!=(Device a, Device b) { return !(a == b); }

 private:
  static Device of_kind(DeviceKind kind, int unit = -1) {
    Device device;
    device.kind_ = kind;
    device.unit_ = unit;
    return device;
  }

  [[nodiscard]] const char* spelling() const;

  DeviceKind kind_ = DeviceKind::cpu;
  int unit_ = -1;  // Which device of that kind, if one was named.
};

/// What the simulator expects a chip to take: modelled, not measured. Pipes overlap, and their
/// times are means over the cores in use.
struct ModelledTime {
  double task_us = 0;
  double launch_us = 0;  ///< Of an empty kernel on as many cores.
  double vec_us = 0;
  double scalar_us = 0;
  double mte2_us = 0;
  double mte3_us = 0;
  double hbm_us = 0;
  double bank_conflict_us = 0;  ///< Part of `vec_us`.
  /// What the time depends on most: launch, latency, scalar, vector, mte2, mte3, l2 or hbm.
  const char* bound = "launch";
  const char* start = "cold";  ///< Or flushed or warm, as ASCSIM_START asks.
  /// How far the model was from real chips on tasks like this, as shares of their times.
  double median_error = 0;
  double worst_error = 0;
  std::string error_basis{};  ///< Which tasks those were, such as "36 long tasks bound by hbm".
};

/// How a call ran on an Ascend chip.
struct LaunchReport {
  int blocks = 0;  ///< The vector cores used; 0 if nothing was launched.
  /// The largest tile. With fewer columns than a norm's group has, the group streamed through UB.
  std::int64_t tile_rows = 0;
  std::int64_t tile_columns = 0;
  std::int64_t ub_bytes = 0;  ///< On each core.
  /// Whether a tensor went through a dense copy, since the kernels cannot follow its strides.
  bool packed = false;
  ModelledTime time{};  ///< Of the kernel alone, without such a copy.
};

/// Work that waits on the host for its turn on a stream, as in torch_npu's task queue.
class HostQueue {
 public:
  virtual ~HostQueue() = default;

  /// Calls `launch` once, on any thread, after all that was queued before it. That returns aclnn's
  /// code, and leaves its message for `aclGetRecentErrMsg`.
  virtual void submit(const char* name, std::function<int()> launch) = 0;
};

/// Lends device memory to a call. It must stay valid until the stream has finished that call.
class Workspace {
 public:
  virtual ~Workspace() = default;

  /// Aligned to 32 bytes, or null if there is not enough. It may be called several times. Memory
  /// that overlaps a tensor of the call, or what it has lent to that call already, is refused.
  virtual void* allocate(std::size_t bytes) = 0;
};

/// How one call runs.
struct Context {
  Device device{};
  /// The device's own stream handle, or null for its default stream. The CPU has no streams: it
  /// ignores this, and its results are ready when the call returns.
  void* stream = nullptr;
  /// The most host threads to use. 0 takes OpenMP's count for the calling thread, or for a
  /// simulated chip the number of processors. The CPU uses fewer if the system cannot start them.
  int threads = 0;
  /// If not null, a call that succeeds describes its launch here.
  LaunchReport* report = nullptr;
  /// On an NPU, for a norm that leaves out a statistic, or a call whose inputs must be packed.
  Workspace* workspace = nullptr;
  /// A simulated chip asks this several times a second, on the calling thread, and gives up with
  /// `StatusCode::cancelled` once it says yes.
  bool (*cancelled)() = nullptr;
  /// On an NPU, takes the launch in place of the calling thread. What it throws passes through.
  HostQueue* queue = nullptr;
};

/// Whether a value of `aclFormat` is a plain layout: ND, or NCL, NCHW, NHWC or NCDHW, by which
/// callers label plain tensors of those ranks.
constexpr bool is_plain_npu_format(std::int64_t format) {
  return format == 2 || format == 47 || format == 0 || format == 1 || format == 30;
}

/// The devices that can run operators in this build, on this machine. It does not look for an NPU.
FUSEDOPS_API std::vector<Device> available_devices();

/// The instruction set that the CPU kernels use on this machine, such as "AVX2".
FUSEDOPS_API const char* cpu_vector_target();

/// The most threads that a CPU call with this context would use.
FUSEDOPS_API int cpu_threads(const Context& context = {});

}  // namespace fusedops
