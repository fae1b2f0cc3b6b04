// Steps are dispatched in order into a window, and each takes the first cycle in which its operands
// and a unit are free. Registers are renamed, so only the flow of data orders them.

#include "timing/schedule.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>
#include <vector>

#include "timing/banks.h"
#include "timing/vector_cost.h"

namespace ascsim::detail {
namespace {

// The host runs a kernel's loops itself, so they show only as steps that repeat: the same lines, on
// the same registers. Marks the first step of each such run.
std::vector<bool> find_loop_starts(std::span<const Step> steps) {
  const auto size = std::ssize(steps);
  std::vector<std::size_t> keys(size);
  std::vector<std::int64_t> next(size, size);  // Step with the same key.
  std::unordered_map<std::size_t, std::int64_t> seen;
  for (std::int64_t i = size - 1; i >= 0; --i) {
    const Step& step = steps[i];
    const std::hash<const void*> hash;
    for (const std::size_t part : {hash(step.call.file), hash(step.call.name), hash(step.result),
                                   static_cast<std::size_t>(step.call.line)}) {
      keys[i] = keys[i] * 1'000'003 + part;
    }
    next[i] = std::exchange(seen.try_emplace(keys[i], size).first->second, i);
  }

  constexpr int most_uses = 8;  // Of one helper in a loop's body.
  std::vector<bool> starts(size);
  for (std::int64_t i = 0; i < size; ++i) {
    std::int64_t again = next[i];
    for (int use = 0; use < most_uses && 2 * again - i <= size; ++use, again = next[again]) {
      if (i > 0 && keys[i - 1] == keys[again - 1]) continue;
      if (std::equal(&keys[i], &keys[again], &keys[again])) starts[i] = true;
    }
  }
  return starts;
}

// What is taken in one cycle.
struct Cycle {
  std::uint8_t results = 0;
  std::uint8_t accesses = 0;
  bool has_store = false;
  std::uint16_t banks = 0;
  std::uint8_t special_units = 0;
  bool has_single_issue = false;
};

// What a step takes: a result in its first cycle, and the rest in each of `cycles`.
struct Demand {
  int cycles = 1;
  int latency = 0;
  Cycle takes;

  // CANN: two results a cycle, and two loads or a load and a store, on different banks.
  [[nodiscard]] bool fits(const Cycle& cycle, bool is_first) const {
    return (!is_first || cycle.results + takes.results <= 2) &&
           cycle.accesses + takes.accesses <= 2 && (cycle.banks & takes.banks) == 0 &&
           !(cycle.has_store && takes.has_store) &&
           cycle.special_units + takes.special_units <= 2 &&
           !(cycle.has_single_issue && takes.has_single_issue);
  }

  void take(Cycle& cycle, bool is_first) const {
    if (is_first) cycle.results += takes.results;
    cycle.accesses += takes.accesses;
    cycle.has_store |= takes.has_store;
    cycle.banks |= takes.banks;
    cycle.special_units += takes.special_units;
    cycle.has_single_issue |= takes.has_single_issue;
  }
};

BankUse banks_of(const Step& step) {
  BankUse use(3510, step.op == Op::store);
  // Elements have two bytes or more wherever a route jumps.
  const int every = step.route == &straight_route() ? block_bytes : 4;
  for (int i = 0; i < vector_bytes; i += every) {
    const std::int32_t at = step.route->bytes[i];
    if (at >= 0) use.add(static_cast<std::int32_t>((step.address + at) / block_bytes));
  }
  return use;
}

Demand demand_of(const Constants& chip, const Step& step) {
  const Rate rate = rate_of(chip, step.op, step.type, step.variant);
  Demand demand{.latency = rate.latency,
                .takes = {.results = static_cast<std::uint8_t>(step.op != Op::store)}};
  if (step.route != nullptr) {
    const BankUse use = banks_of(step);
    const bool is_scattered = step.variant == Variant::scattered;
    demand.cycles = std::max(use.cycles(), is_scattered ? 2 : 1);
    demand.latency += demand.cycles - 1;
    demand.takes.accesses = 1;
    demand.takes.has_store = step.op == Op::store;
    demand.takes.banks = static_cast<std::uint16_t>(use.banks());
    demand.takes.has_single_issue = is_scattered;
  } else if (step.op == Op::reduce || step.op == Op::rearrange || step.op == Op::gather) {
    demand.cycles = step.op == Op::gather ? 4 : 1;
    demand.takes.has_single_issue = true;
  } else if (rate.cycles > 0) {
    demand.cycles = static_cast<int>(2 * rate.cycles);  // The rate is that of both units.
    demand.takes.special_units = 1;
  }
  return demand;
}

class StepScheduler {
 public:
  StepScheduler(const Constants& chip, std::uint64_t first_id) : chip_(chip), first_id_(first_id) {}

  void add(const Step& step, bool starts_loop) {
    const RegisterCosts& costs = chip_.registers;
    if (const auto oldest = std::ssize(retired_) - std::lround(costs.window); oldest >= 0) {
      dispatch_ = std::max(dispatch_, retired_[oldest]);
    }
    if (starts_loop) {
      const double start = std::max<double>(dispatch_, next_loop_);
      next_loop_ = start + costs.loop_start;
      dispatch_ = static_cast<int>(start);
    }
    int end = dispatch_;
    if (step.op == Op::sync) {
      hold_back(step.barrier);
    } else {
      end = run(step);
    }
    const bool forwards = step.route == nullptr && step.op != Op::sync;
    ends_.push_back(forwards ? end - static_cast<int>(std::lround(costs.forwarded)) : end);
    retired_.push_back(std::max(end, finish()));
  }

  [[nodiscard]] int finish() const { return retired_.empty() ? 0 : retired_.back(); }

 private:
  void hold_back(const Barrier& barrier) {
    if (barrier.store_load) loads_from_ = std::max(loads_from_, stores_end_);
    if (barrier.store_store) stores_from_ = std::max(stores_from_, stores_end_);
    if (barrier.load_store) stores_from_ = std::max(stores_from_, loads_end_);
  }

  int run(const Step& step) {
    int ready = dispatch_;
    for (const Edge& edge : step.inputs()) {
      if (edge.producer >= first_id_) ready = std::max(ready, ends_[edge.producer - first_id_]);
    }
    if (step.op == Op::load) ready = std::max(ready, loads_from_);
    if (step.op == Op::store) ready = std::max(ready, stores_from_);
    const Demand demand = demand_of(chip_, step);
    const int end = reserve(demand, ready) + demand.latency;
    if (step.op == Op::load) loads_end_ = std::max(loads_end_, end);
    if (step.op == Op::store) stores_end_ = std::max(stores_end_, end);
    return end;
  }

  int reserve(const Demand& demand, int start) {
    for (int free = 0; free < demand.cycles;) {
      if (start + free >= std::ssize(cycles_)) cycles_.resize(2 * (start + free) + 256);
      if (demand.fits(cycles_[start + free], free == 0)) {
        ++free;
      } else {
        ++start;
        free = 0;
      }
    }
    for (int i = 0; i < demand.cycles; ++i) demand.take(cycles_[start + i], i == 0);
    return start;
  }

  const Constants& chip_;
  std::uint64_t first_id_;
  std::vector<Cycle> cycles_;
  std::vector<int> ends_;     // When each step's result can be used.
  std::vector<int> retired_;  // When a step and all before it have ended.
  int dispatch_ = 0;
  double next_loop_ = 0;
  int loads_end_ = 0, stores_end_ = 0;
  int loads_from_ = 0, stores_from_ = 0;
};

}  // namespace

double cycles_of_steps(const Constants& chip, std::span<const Step> steps, std::uint64_t first_id) {
  const std::vector<bool> starts_loop = find_loop_starts(steps);
  StepScheduler scheduler(chip, first_id);
  for (std::size_t i = 0; i < steps.size(); ++i) scheduler.add(steps[i], starts_loop[i]);
  return scheduler.finish();
}

}  // namespace ascsim::detail
