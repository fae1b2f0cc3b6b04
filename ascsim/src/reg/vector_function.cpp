#include "reg/vector_function.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>
#include <stdexcept>
#include <utility>

#include "machine/port.h"

namespace ascsim::detail {
namespace {

// Every step is kept until its function ends. This many take over a gigabyte.
constexpr std::size_t most_steps = 1 << 22;

ByteMask needed_from(const Edge& edge, const ByteMask& live) {
  if (edge.route == nullptr) {
    return edge.width == 0 ? edge.used : live.widened(edge.width) & edge.used;
  }
  ByteMask needed;
  const ByteMask routed = live & edge.used;
  for (int i = 0; i < vector_bytes; ++i) {
    const int byte = edge.route->bytes[i] - edge.route_base;
    if (routed.has(i) && byte >= 0 && byte < vector_bytes) needed.add(byte);
  }
  return needed;
}

// The bytes of UB that a load or store needs, as runs in the order of the register's.
void collect_runs(const Step& step, std::vector<Range>& runs) {
  runs.clear();
  if (step.route == &straight_route() && step.live == ByteMask::all()) {
    return runs.push_back({step.address, step.address + vector_bytes});
  }
  std::int64_t begin = 0;  // Of the run so far, from the step's address.
  std::int64_t end = 0;
  const auto keep = [&] {
    if (end > begin) runs.push_back({step.address + begin, step.address + end});
  };
  for (int i = 0; i < vector_bytes; ++i) {
    const std::int64_t offset = step.route->bytes[i];
    if (!step.live.has(i) || offset < 0) continue;
    if (offset < begin || offset > end) {
      keep();
      begin = end = offset;
    }
    end = std::max(end, offset + 1);
  }
  keep();
}

}  // namespace

void VectorFunction::open() {
  if (depth_++ == 0) finish();
}

void VectorFunction::close() {
  if (--depth_ == 0 && std::uncaught_exceptions() == 0) finish();
}

void VectorFunction::begin_if_new(const void* return_address) {
  if (registers_ > 0 || return_address == nullptr) return;
  if (std::exchange(return_address_, return_address) != return_address) finish_if_over();
}

void VectorFunction::check_outside(const Call& call) {
  if (depth_ == 0) return;
  core_.findings.report(call, {Kind::bad_parameter,
                               {},
                               "cannot be called inside a vector function",
                               "call it before or after the function"});
}

void VectorFunction::finish_if_over() {
  if (depth_ == 0 && registers_ == 0) finish();
}

void VectorFunction::finish() {
  if (steps_.empty()) return;
  // A function that was called directly is long over, and with it the chain of its callers.
  core_.findings.traces_all = !is_direct_;
  issue_steps();
  core_.findings.traces_all = false;
  for (const auto& [end, call] : held_back_) {
    core_.findings.report(
        call, {Kind::dropped_remainder, in_ub(end / block_bytes * block_bytes),
               "the last, partial block stays in the unaligned register and is never written",
               "call StoreUnAlignPost before the vector function ends"});
  }
  held_back_.clear();
}

Step& VectorFunction::add_step(const Call& call, Op op, Type type, Register* result) {
  core_.checkpoint.pass();
  if (steps_.size() == most_steps) {
    throw std::length_error(
        fmt::format("{}:{}: ascsim cannot run a vector function of over {} steps", call.file,
                    call.line, most_steps));
  }
  is_direct_ = depth_ == 0;
  if (result != nullptr) result->producer = first_id_ + steps_.size();
  return steps_.emplace_back(Step{call, op, type, result});
}

void VectorFunction::expose(const Local& tensor) {
  Local& known = exposed_.try_emplace(tensor.end, tensor).first->second;
  if (known.buffer != tensor.buffer || tensor.address < known.address) known = tensor;
}

void VectorFunction::forget_queues() {
  std::erase_if(exposed_, [](const auto& entry) { return entry.second.buffer >= 0; });
}

void VectorFunction::hold_back(const Call& call, std::int64_t end) {
  if (end % block_bytes != 0) held_back_.insert_or_assign(end, call);
}

void VectorFunction::release(std::int64_t end) { held_back_.erase(end); }

Step* VectorFunction::producer_of(const Edge& edge) {
  return edge.producer < first_id_ ? nullptr : &steps_[edge.producer - first_id_];
}

void VectorFunction::find_live_bytes() {
  for (auto index = static_cast<std::int32_t>(steps_.size()); index-- > 0;) {
    Step& step = steps_[index];
    if (step.op == Op::store) step.first_store = index;
    if (step.live.empty()) continue;
    for (const Edge& edge : step.inputs()) {
      if (Step* producer = producer_of(edge)) {
        producer->live |= needed_from(edge, step.live);
        producer->first_store = std::min(producer->first_store, step.first_store);
      } else if (edge.producer != 0 && !needed_from(edge, step.live).empty()) {
        core_.findings.report(step.call, {Kind::never_written,
                                          {},
                                          "uses a register that an earlier vector function wrote",
                                          "pass the value through UB: no register survives"});
      }
    }
  }
}

bool VectorFunction::depends_on(std::size_t step, std::size_t load) {
  ++searches_;
  std::vector<const Step*> pending{&steps_[step]};
  while (!pending.empty()) {
    const Step* next = pending.back();
    pending.pop_back();
    for (const Edge& edge : next->inputs()) {
      Step* producer = producer_of(edge);
      if (producer == &steps_[load]) return true;
      if (producer != nullptr && producer > &steps_[load] && producer->searched != searches_) {
        producer->searched = searches_;
        pending.push_back(producer);
      }
    }
  }
  return false;
}

// A pointer does not say which tensor it came from, so any that the kernel has taken one to will
// do.
std::optional<Local> VectorFunction::exposed(Range range) const {
  for (auto entry = exposed_.lower_bound(range.end); entry != exposed_.end(); ++entry) {
    if (entry->second.address <= range.begin) return core_.queues.in_present_use(entry->second);
  }
  return std::nullopt;
}

Local VectorFunction::tensor_holding(const Step& step, Range range) {
  if (const std::optional<Local> tensor = exposed(range)) return *tensor;
  core_.findings.report(
      step.call, {Kind::out_of_bounds, in_ub(range.begin),
                  fmt::format("{} {} bytes that do not lie within one tensor given to GetPhyAddr",
                              step.op == Op::store ? "writes" : "uses", range.end - range.begin),
                  "check the offset, and mask the tail with UpdateMask"});
  return {0, core_.ub.size};
}

void VectorFunction::access_ub(const Step& step) {
  collect_runs(step, runs_);
  if (runs_.empty()) return;
  Range range = runs_.front();
  for (const Range run : runs_) {
    range = {std::min(range.begin, run.begin), std::max(range.end, run.end)};
  }
  const Local tensor = tensor_holding(step, range);
  Port port(core_, step.op == Op::store ? "dst" : "src", tensor,
            step.op == Op::store ? Direction::writes : Direction::reads, 1);
  for (const Range run : runs_) port.use(run.begin - tensor.address, run.end - run.begin);
}

void VectorFunction::issue_steps() {
  find_live_bytes();
  // The latest barrier of each kind.
  std::int32_t store_load = 0;
  std::int32_t load_store = 0;
  std::int32_t store_store = 0;
  for (std::int32_t index = 0; index < std::ssize(steps_); ++index) {
    Step& step = steps_[index];
    if (step.barrier.store_load) store_load = index;
    if (step.barrier.load_store) load_store = index;
    if (step.barrier.store_store) store_store = index;
    if (step.op == Op::load) step.stores_done = store_load;
    if (step.op == Op::store) step.stores_done = store_store;
    for (const Edge& edge : step.inputs()) {
      if (const Step* producer = producer_of(edge)) {
        step.stores_done = std::max(step.stores_done, producer->stores_done);
      }
    }

    Instruction& instruction = core_.begin(step.call, Pipe::v, step.op, step.type);
    if (step.route != nullptr) {
      access_ub(step);
      // A load is over once a store that it feeds is, or before this one if it feeds this one.
      instruction.in_flight = {index - step.stores_done, index - load_store,
                               [this, index](std::int64_t distance) {
                                 const std::size_t load = index - distance;
                                 return steps_[load].first_store < steps_[index].stores_done ||
                                        depends_on(index, load);
                               },
                               is_direct_};
    }
    core_.check();
  }
  if (core_.recorder) core_.recorder->add(steps_, first_id_);
  first_id_ += steps_.size();
  steps_.clear();
  routes_.clear();
}

Register::Register(const Call& declaration, const void* return_address) : value(never_written()) {
  VectorFunction& function = Core::enter_reg(declaration).vector_function;
  function.begin_if_new(return_address);
  function.add_register();
}

Register::Register(const Register& other) : value(other.value), producer(other.producer) {
  Core::running("RegTensor").vector_function.add_register();
}

Register::~Register() {
  if (Core* core = Core::current()) core->vector_function.remove_register();
}

void begin_vector_function(const Call& call) { Core::enter_reg(call).vector_function.open(); }

void end_vector_function() { Core::current()->vector_function.close(); }

void memory_barrier(const Call& call, bool store_load, bool load_store, bool store_store) {
  Core::enter_reg(call).vector_function.add_step(call, Op::sync, Type::u8, nullptr).barrier = {
      store_load, load_store, store_store};
}

}  // namespace ascsim::detail
