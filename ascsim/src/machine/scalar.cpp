// What the scalar pipe does by itself.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>
#include <vector>

#include "ascsim/detail/control.h"
#include "machine/port.h"

namespace ascsim::detail {
namespace {

// Tiling data comes this way too, and may have any size.
int alignment_of(std::size_t bytes) {
  return bytes <= 8 && std::has_single_bit(bytes) ? static_cast<int>(bytes) : 1;
}

std::uint8_t* access_global(const Call& call, const Global& place, std::size_t bytes, bool writes,
                            Variant variant = Variant::plain, bool skips_cache = false) {
  Core& core = Core::enter(call);
  const auto address = static_cast<std::int64_t>(place.address);
  core.begin(call, Pipe::s, writes ? Op::store : Op::load).variant = variant;
  core.access_global(place, {address, static_cast<std::int64_t>(bytes)}, writes,
                     alignment_of(bytes))
      .skips_cache = skips_cache;
  core.issue();
  return host_pointer(address);
}

}  // namespace

std::int64_t block_index() { return Core::running("GetBlockIdx").index; }

std::int64_t block_count() { return Core::running("GetBlockNum").launch.blocks; }

std::uint64_t tiling_key() { return Core::running("TILING_KEY_IS").launch.options.tiling_key; }

void trap(const Call& call, const char* condition) {
  Core::enter(call).findings.stop(
      call,
      {Kind::trap,
       {},
       condition == nullptr ? "the kernel stopped itself" : fmt::format("{} is false", condition),
       "give the kernel the arguments and tiling that it expects"});
}

void unsimulated(const Call& call, const char* /*mark*/) {
  Core::enter_reg(call).findings.stop(call, {Kind::unsimulated,
                                             {},
                                             "ascsim does not simulate this",
                                             "run a case that takes another path; ascsim has the "
                                             "vector cores' calls, but not the cube or SIMT"});
}

std::uint8_t*& system_workspace() { return Core::running("GetSysWorkSpacePtr").system_workspace; }

void start_operator(std::uint8_t** arguments, std::uint8_t* workspace,
                    std::initializer_list<bool (*)(std::uint8_t**)> units) {
  system_workspace() = workspace;
  if (std::ranges::any_of(units, [&](auto unit) { return unit(arguments); })) return;
  throw std::invalid_argument(
      fmt::format("the kernel has no instance for tiling key {}", tiling_key()));
}

void check_range(const Call& call, const char* name, std::int64_t value, std::int64_t least,
                 std::int64_t most) {
  if (value >= least && value <= most) return;
  Core::enter_reg(call).findings.report(
      call, {Kind::bad_parameter,
             {},
             fmt::format("{} is {}; the chip takes {} to {}", name, value, least, most),
             "keep it in that range, by splitting the call if need be"});
}

void report_no_size(const Call& call) {
  Core::enter_reg(call).findings.report(
      call, {Kind::never_written,
             {},
             "the tensor was given no size, so on the chip the result is arbitrary",
             "pass the size to SetGlobalBuffer, or give the LocalTensor its memory first"});
}

void* host_address(const Call& call, const Local& tensor) {
  Core& core = Core::enter_reg(call);
  core.vector_function.finish_if_over();
  core.queues.check_live(call, "the tensor", tensor);
  core.vector_function.expose(tensor);
  return host_pointer(reinterpret_cast<std::intptr_t>(core.ub.bytes.data()) + tensor.address);
}

Local tensor_at(const Call& call, std::uint64_t pointer) {
  Core& core = Core::enter(call);
  const std::int64_t address = static_cast<std::int64_t>(pointer) - core.ub.memory.range().begin;
  if (address < 0 || address > core.ub.size) {
    core.findings.stop(call, {Kind::out_of_bounds,
                              {},
                              "the address is not in UB",
                              "take it from a LocalTensor's GetPhyAddr, and check the offset"});
  }
  Local tensor =
      core.vector_function.exposed({address, address + 1}).value_or(Local{0, core.ub.size});
  tensor.address = address;
  return tensor;
}

void get_value(const Call& call, const Local& from, void* value, std::size_t bytes) {
  Core& core = Core::enter(call);
  core.begin(call, Pipe::s, Op::load);
  Port(core, "the element", from, Direction::reads, alignment_of(bytes))
      .read_out(0, value, static_cast<std::int64_t>(bytes), "a scalar");
  core.issue();
}

void set_value(const Call& call, const Local& to, const void* value, std::size_t bytes) {
  Core& core = Core::enter(call);
  core.begin(call, Pipe::s, Op::store);
  Port(core, "the element", to, Direction::writes, alignment_of(bytes))
      .write(0, value, static_cast<std::int64_t>(bytes));
  core.issue();
}

void get_value(const Call& call, const Global& from, void* value, std::size_t bytes) {
  const std::uint8_t* const element = access_global(call, from, bytes, false);
  std::memcpy(value, element, bytes);
  Core& core = Core::enter(call);
  const Range read{address_of(element), address_of(element + bytes)};
  if (core.unwritten(read).empty()) return;
  const GlobalMemory& memory = core.launch.memory;
  core.findings.report(call,
                       {Kind::never_written, memory.describe(memory.find(read.begin), read.begin),
                        "reads global memory that was never written",
                        "write it first, on the host or in the kernel"});
}

// The host need not set the members that the kernel does not use.
void get_tiling_data(const Call& call, const Global& from, void* value, std::size_t bytes) {
  std::memcpy(value, access_global(call, from, bytes, false, Variant::tiling_data), bytes);
}

void set_value(const Call& call, const Global& to, const void* value, std::size_t bytes) {
  std::memcpy(access_global(call, to, bytes, true), value, bytes);
}

void access_uncached(const Call& call, const Global& element, void* value, std::size_t bytes,
                     bool writes) {
  std::uint8_t* const memory = access_global(call, element, bytes, writes, Variant::plain, true);
  writes ? std::memcpy(memory, value, bytes) : std::memcpy(value, memory, bytes);
}

void clean_cache(const Call& call, const Global& line, bool every_line) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::sync);
  if (every_line) return core.data_cache.clean_all();
  core.data_cache.clean(static_cast<std::int64_t>(line.address));
}

}  // namespace ascsim::detail
