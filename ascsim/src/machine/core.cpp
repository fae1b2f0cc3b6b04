#include "machine/core.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace ascsim::detail {
namespace {

thread_local Core* this_core = nullptr;

}  // namespace

UnifiedBuffer::UnifiedBuffer(int arch, std::optional<int> usable_bytes)
    : size(ub_of(arch).whole),
      usable(usable_bytes.value_or(ub_of(arch).addressable)),
      memory(size),
      bytes(memory.bytes()),
      unknown(size),
      history(static_cast<int>(size / block_bytes)) {}

void UnifiedBuffer::reset() {
  std::fill(bytes.begin(), bytes.end(), 0xFF);
  std::fill(unknown.begin(), unknown.end(), 0xFF);
  history.clear();
}

Core::Core(Launch& shared, int block, UnifiedBuffer& buffer)
    : launch(shared),
      index(block),
      ub(buffer),
      findings(index, launch.options.checks),
      races({arch() == 3510, launch.options.auto_sync}, launch.memory, ub.history, order, findings),
      data_cache(launch.memory, findings),
      flags(*this),
      queues(*this),
      meetings(*this),
      vector_function(*this),
      checkpoint(launch.cancellation) {
  if (!launch.programs.empty()) {
    recorder.emplace(launch.constants, launch.memory, launch.options, launch.programs[block]);
  }
  ub.reset();
  this_core = this;
}

Core::~Core() { this_core = nullptr; }

Core* Core::current() { return this_core; }

Core& Core::running(const char* name) {
  if (this_core == nullptr) {
    throw std::logic_error(fmt::format(
        "{} was called outside a kernel; start kernels with ICPU_RUN_KF or ascsim::launch", name));
  }
  return *this_core;
}

Core& Core::enter_reg(const Call& call) {
  Core& core = running(call.name);
  if (call.arch != core.arch()) {
    throw std::invalid_argument(fmt::format("{}:{} was compiled for {}, but chip {} is a {}",
                                            call.file, call.line, call.arch, core.launch.chip.name,
                                            core.arch()));
  }
  core.findings.current = call;
  return core;
}

Core& Core::enter(const Call& call) {
  Core& core = enter_reg(call);
  core.vector_function.check_outside(call);
  core.vector_function.finish();
  return core;
}

Instruction& Core::begin(const Call& call, Pipe pipe, Op op, Type type, std::int64_t repeats) {
  instruction.call = call;
  instruction.pipe = pipe;
  instruction.op = op;
  instruction.type = type;
  instruction.variant = Variant::plain;
  instruction.repeats = repeats;
  instruction.is_count_form = false;
  instruction.global.reset();
  instruction.in_flight = {};
  instruction.used = 0;
  return instruction;
}

void Core::issue() {
  // Destructors synchronise, and nothing may be thrown through one.
  if (instruction.op != Op::sync) checkpoint.pass();
  check();
  if (recorder) recorder->add(instruction);
}

void Core::check() {
  check_polling();
  if (!findings.enabled()) return;
  if (instruction.global) {
    data_cache.check(instruction.call, instruction.pipe, *instruction.global,
                     static_cast<std::int32_t>(order.epoch(Pipe::s)));
  }
  races.check(instruction);
}

// Cores need not run at the same time here, so one that spins on global memory may spin for ever.
void Core::check_polling() {
  constexpr std::int64_t most_polls = 1 << 20;
  if (!instruction.global) return;
  const bool polls = instruction.pipe != Pipe::mte3 && instruction.op != Op::store;
  const std::int64_t address = polls ? instruction.global->footprint.address() : 0;
  polls_ = polls && address == polled_ ? polls_ + 1 : 0;
  polled_ = address;
  if (!polls || polls_ < most_polls) return;
  findings.stop(instruction.call,
                {Kind::deadlock, launch.memory.describe(instruction.global->region, address),
                 "has read this address a million times, and no other: ascsim cannot follow a core "
                 "that polls",
                 "wait for another core with SyncAll, or with IBSet and IBWait"});
}

void Core::issue(const Call& call, Pipe pipe, Op op) {
  begin(call, pipe, op);
  issue();
}

std::int64_t Core::bytes_inside(const void* start, std::int64_t bytes) const {
  if (!instruction.global) return bytes;
  return std::clamp<std::int64_t>(
      launch.memory.region(instruction.global->region).end - address_of(start), 0, bytes);
}

GmAccess& Core::access_global(const Global& tensor, const Footprint& footprint, bool writes,
                              int alignment) {
  const Call& call = instruction.call;
  const GlobalMemory& memory = launch.memory;
  const int region = memory.find(static_cast<std::int64_t>(tensor.begin));
  if (region < 0) {
    findings.stop(call, {Kind::out_of_bounds,
                         {Address::Space::gm},
                         tensor.begin == 0 ? "the GlobalTensor has no buffer"
                                           : "the GlobalTensor starts outside every global buffer",
                         "give SetGlobalBuffer an address within memory from GmAlloc or in "
                         "Options::buffers"});
  }
  const Range buffer = memory.region(region);
  const std::int64_t start = footprint.address();
  const bool starts_inside = start >= buffer.begin && start < buffer.end;
  const Range extent = starts_inside ? footprint.extent() : Range{start, start};
  const auto outside = [&](Range bounds, const char* what) {
    return Fault{
        Kind::out_of_bounds, memory.describe(region, start),
        fmt::format("{} {} bytes at offset {} of {} of {} bytes", writes ? "writes" : "reads",
                    footprint.extent().end - footprint.extent().begin,
                    footprint.extent().begin - bounds.begin, what, bounds.end - bounds.begin),
        "check the offset and the length; DataCopyPad moves a tail without rounding it up"};
  };
  // CANN's allocators leave a block after each buffer, so a copy goes on. It leaves those bytes
  // out.
  const std::int64_t spare = instruction.op == Op::copy && findings.enabled() ? block_bytes - 1 : 0;
  if (!starts_inside || extent.begin < buffer.begin || extent.end > buffer.end + spare) {
    findings.stop(call, outside(buffer, "a global buffer"));
  }
  // The chip never looks at this size.
  const Range declared{static_cast<std::int64_t>(tensor.begin),
                       static_cast<std::int64_t>(tensor.end.value_or(0))};
  if (extent.end > buffer.end ||
      (tensor.end && (extent.begin < declared.begin || extent.end > declared.end))) {
    Fault fault = extent.end > buffer.end ? outside(buffer, "a global buffer")
                                          : outside(declared, "a GlobalTensor");
    fault.severity = writes && extent.end > buffer.end ? Severity::error : Severity::warning;
    findings.report(call, std::move(fault));
  }
  if (start % alignment != 0) {
    findings.report(call, {Kind::misaligned, memory.describe(region, start),
                           fmt::format("the global address is not a multiple of {}", alignment),
                           "align it to an element, or use DataCopyPad"});
  }
  return instruction.global.emplace(
      GmAccess{region, writes, footprint, writes ? tensor.writes_skip_l2 : tensor.reads_skip_l2});
}

std::vector<Range> Core::unwritten(Range read) const {
  if (!instruction.global || !findings.enabled()) return {};
  return launch.memory.unwritten(instruction.global->region, read);
}

void Core::use_scratch(const Call& call, bool by_select) {
  (by_select ? select_ : scratch_user_) = call;
  if (select_ && scratch_user_ && findings.is_new(Kind::overlap, *select_, &*scratch_user_)) {
    findings.report(*select_,
                    {Kind::overlap, in_ub(select_scratch),
                     "uses the last 8 KB of UB as scratch, and the kernel keeps data there",
                     "keep the kernel's buffers within the first 184 KB", &*scratch_user_});
  }
}

bool Core::run(const std::function<void()>& kernel) try {
  findings.kernel_frame = __builtin_frame_address(0);
  const auto is_guard = [this](std::int64_t address) {
    return ub.memory.has_in_guard(address) || launch.memory.guarded_by(address) >= 0;
  };
  if (const auto address = run_to_guard(kernel, is_guard)) stop_at_guard(*address);
  findings.current = {};
  vector_function.finish();
  queues.finish();
  flags.finish();
  meetings.finish();
  return true;
} catch (const Stopped&) {
  return false;
}

void Core::stop_at_guard(std::int64_t address) {
  const int region = launch.memory.guarded_by(address);
  const Call& last = instruction.call;
  findings.current = {};
  findings.stop(
      {"a raw pointer", last.line == 0 ? "" : last.file, last.line, arch()},
      {Kind::out_of_bounds,
       region < 0 ? in_ub(address - ub.memory.range().begin)
                  : launch.memory.describe(region, address),
       fmt::format("reaches outside {}{}", region < 0 ? "UB" : "its global buffer",
                   last.line == 0 ? "" : fmt::format(", some time after this {}", last.name)),
       "check the index; a debugger stops at the access itself"});
}

}  // namespace ascsim::detail
