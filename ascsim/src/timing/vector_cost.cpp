#include "timing/vector_cost.h"

#include <algorithm>

#include "ascsim/detail/reg.h"
#include "timing/banks.h"

namespace ascsim::detail {
namespace {

// An operand's blocks, one repeat after another.
class RepeatCursor {
 public:
  RepeatCursor() = default;
  explicit RepeatCursor(const UbAccess& access) : rest_(access.blocks) {}

  std::span<const BlockUse> take(std::int64_t repeat) {
    const auto end = std::ranges::find_if(rest_, [&](auto& use) { return use.repeat > repeat; });
    const std::span<const BlockUse> taken(rest_.begin(), end);
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

 private:
  std::span<const BlockUse> rest_;
};

BankUse bank_use(int arch, bool writes, std::span<const BlockUse> blocks) {
  BankUse use(arch, writes);
  for (const BlockUse& block : blocks) use.add(block.block);
  return use;
}

struct RepeatCost {
  double cycles;
  double without_conflicts;
};

// What UB's ports allow a call, repeat by repeat.
class Ports {
 public:
  Ports(const Constants& chip, const Instruction& instruction)
      : chip_(chip), operands_(instruction.operands()) {
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      cursors_[i] = RepeatCursor(operands_[i]);
      next_[i] = cursors_[i].take(0);
    }
  }

  RepeatCost take(std::int64_t repeat) {
    now_ = next_;
    for (std::size_t i = 0; i < operands_.size(); ++i) next_[i] = cursors_[i].take(repeat + 1);
    return chip_.arch == 2201 ? on_2201() : on_3510();
  }

 private:
  // All sources are read at once. A write that meets a source's banks slips by one repeat, which
  // is free unless it meets them again.
  [[nodiscard]] RepeatCost on_2201() const {
    BankUse reads(2201, false);
    BankUse writes(2201, true);
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      for (const BlockUse& use : now_[i]) (operands_[i].writes ? writes : reads).add(use.block);
    }
    double cycles = std::max(reads.cycles(), writes.cycles());
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const auto meets = [&](auto blocks) {
        return (bank_use(2201, false, blocks).banks() & writes.banks()) != 0;
      };
      if (!operands_[i].writes && meets(now_[i]) && meets(next_[i])) {
        cycles = std::max(cycles, 1 + chip_.vector.write_conflict);
      }
    }
    return {cycles, 1};
  }

  // The call is a loop over registers, in which a store shares its cycle with one load.
  [[nodiscard]] RepeatCost on_3510() const {
    std::array<double, 2> cycles{};  // Of loads, and of stores.
    std::array<double, 2> accesses{};
    for (std::size_t i = 0; i < operands_.size(); ++i) {
      const bool writes = operands_[i].writes;
      const bool is_repeated = [&] {  // As Mul(x, x) reads x once.
        for (std::size_t j = 0; j < i; ++j) {
          if (!writes && !operands_[j].writes && std::ranges::equal(now_[i], now_[j])) return true;
        }
        return false;
      }();
      if (now_[i].empty() || is_repeated) continue;
      cycles[writes ? 1 : 0] += bank_use(3510, writes, now_[i]).cycles();
      accesses[writes ? 1 : 0] += 1;
    }
    return {std::ranges::max(cycles), std::ranges::max(accesses)};
  }

  using Blocks =
      std::array<std::span<const BlockUse>, std::tuple_size_v<decltype(Instruction::slots)>>;

  const Constants& chip_;
  std::span<const UbAccess> operands_;
  std::array<RepeatCursor, std::tuple_size_v<Blocks>> cursors_;
  Blocks now_, next_;
};

}  // namespace

Rate rate_of(const Constants& chip, Op op, Type type, Variant variant) {
  const RegisterCosts& latency = chip.registers;
  const bool is_2201 = chip.arch == 2201;
  const int lanes = vector_bytes / size_of(type);
  const int factor = variant == Variant::software ? latency.software_factor : 1;
  const Rate special{factor * lanes / chip.vector.special_lanes, factor * latency.special};
  const Rate twice_special{2 * special.cycles, 2 * special.latency + latency.add};
  switch (op) {
    case Op::exp:
    case Op::exp_sub:
    case Op::ln:
    case Op::log2:
    case Op::log10:
    case Op::sqrt:
    case Op::div: return special;
    case Op::reciprocal: return is_2201 ? Rate{} : special;
    case Op::rsqrt: return is_2201 ? Rate{} : twice_special;
    case Op::sigmoid:
    case Op::silu: return twice_special;
    case Op::mul_add_dst:
      return {is_2201 && variant != Variant::by_scalar ? 2.0 : 0, latency.multiply};
    case Op::mul:
    case Op::mul_dst_add: return {0, latency.multiply};
    case Op::max:
    case Op::min: return {0, latency.maximum};
    case Op::reduce: {
      if (variant == Variant::whole_sum) return {chip.vector.sum_cycles, latency.reduce_sum};
      const bool by_tree = variant == Variant::whole_extreme ||
                           (is_2201 && variant == Variant::by_block && size_of(type) == 2);
      return {by_tree ? chip.vector.sum_cycles : 1, latency.reduce_other};
    }
    case Op::compress: return {2, latency.add};
    case Op::sort: return {16, latency.reduce_sum};  // Two records in a cycle.
    case Op::gather:
      if (variant == Variant::by_block) return {is_2201 ? 3.0 : 2, latency.load};
      return {(is_2201 ? lanes : vector_bytes / 4) / chip.vector.gather_lanes, latency.load};
    case Op::rearrange: return {1, latency.add};
    case Op::load: return {0, latency.load};
    case Op::store: return {0, latency.store};
    default: return {0, latency.add};
  }
}

VectorCost cost_of_call(const Constants& chip, const Instruction& instruction) {
  const Rate rate = rate_of(chip, instruction.op, instruction.type, instruction.variant);
  VectorCost cost{chip.vector.call + chip.registers.load + rate.latency + chip.registers.store};
  // The rates of these allow for the banks.
  if (instruction.op == Op::gather || instruction.op == Op::compress ||
      instruction.op == Op::sort) {
    return {cost.cycles + static_cast<double>(instruction.repeats) * rate.cycles};
  }
  Ports ports(chip, instruction);
  for (std::int64_t repeat = 0; repeat < instruction.repeats; ++repeat) {
    const auto [cycles, without_conflicts] = ports.take(repeat);
    const double least = std::max({1.0, rate.cycles, without_conflicts});
    cost.cycles += std::max(least, cycles);
    cost.conflict_cycles += std::max(0.0, cycles - least);
  }
  return cost;
}

double cycles_within_loop(const Constants& chip, const Instruction& instruction) {
  const Rate rate = rate_of(chip, instruction.op, instruction.type, instruction.variant);
  return static_cast<double>(instruction.repeats) * std::max(rate.cycles, 0.5);  // Two in a cycle.
}

}  // namespace ascsim::detail
