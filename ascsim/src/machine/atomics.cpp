#include "machine/atomics.h"

#include <algorithm>
#include <cstring>

#include "vector/repeats.h"

namespace ascsim::detail {
namespace {

void combine_with_memory(Core& core, Atomic operation, Type type, const Vector& operand,
                         std::uint8_t* memory, std::int64_t bytes) {
  const std::int64_t address = address_of(memory);
  if (!core.unwritten({address, address + bytes}).empty()) {
    core.findings.report(core.instruction.call,
                         {Kind::never_written,
                          core.launch.memory.describe(core.launch.memory.find(address), address),
                          "combines its data with global memory that was never written",
                          "clear it first, on the host or with InitGlobalMemory and SyncAll"});
  }
  const Op op = std::array{Op::add, Op::max, Op::min}.at(static_cast<int>(operation));
  Vector former{};
  Vector result{};
  std::memcpy(former.bytes.data(), memory, bytes);
  evaluate(core.controlled(core.instruction.call, {op, type, type}), numerics_of(core), result,
           former, operand);
  std::memcpy(memory, result.bytes.data(), bytes);
}

}  // namespace

void copy_atomically(Core& core, const AtomicMode& mode, Port& src, std::int64_t offset,
                     std::uint8_t* to, std::int64_t bytes) {
  Vector operand{};
  for (std::int64_t done = 0; done < bytes; done += vector_bytes) {
    const std::int64_t piece = std::min<std::int64_t>(bytes - done, vector_bytes);
    src.read_out(offset + done, operand.bytes.data(), piece, "global memory");
    combine_with_memory(core, mode.operation, mode.type, operand, to + done, piece);
  }
}

void set_atomic_mode(const Call& call, Type type, std::optional<Atomic> operation) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::move);
  Setting<AtomicMode>& mode = core.registers.atomic_mode;
  mode.set({type, operation.value_or(mode.peek().operation)});
}

std::uint64_t update_atomically(const Call& call, Atomic operation, Type type,
                                const Global& element, std::uint64_t value,
                                std::uint64_t expected) {
  Core& core = Core::enter(call);
  core.launch.scheduler.wait_for_turn(core.index);
  const int bytes = size_of(type);
  const auto address = static_cast<std::int64_t>(element.address);
  core.begin(call, Pipe::s, Op::load);
  GmAccess& access = core.access_global(element, {address, bytes}, true, bytes);
  access.is_atomic = access.skips_cache = true;
  std::uint64_t former = 0;
  std::memcpy(&former, host_pointer(address), bytes);
  if (operation < Atomic::exchange) {
    combine_with_memory(core, operation, type, filled(value, bytes), host_pointer(address), bytes);
  } else if (operation == Atomic::exchange || former == expected) {
    std::memcpy(host_pointer(address), &value, bytes);
  }
  core.issue();
  return former;
}

}  // namespace ascsim::detail
