// What a core is told about each instruction that it runs.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "ascsim/detail/vector.h"
#include "check/footprint.h"
#include "machine/byte_mask.h"

namespace ascsim::detail {

constexpr int pipe_count = 4;
constexpr int index_of(Pipe pipe) { return static_cast<int>(pipe); }
constexpr const char* name_of(Pipe pipe) {
  return std::array{"S", "V", "MTE2", "MTE3"}[index_of(pipe)];
}

// Some bytes of one block of UB.
struct BlockUse {
  std::int32_t block;
  std::uint32_t bytes;
  std::int32_t repeat;

  [[nodiscard]] std::int64_t address(std::uint32_t among = ~0U) const {
    return std::int64_t{block} * block_bytes + std::countr_zero(bytes & among);
  }
  bool operator==(const BlockUse&) const = default;
};

// All that an instruction does to one operand in UB, in the order of its repeats.
struct UbAccess {
  const char* name = "";
  bool writes = false;
  std::vector<BlockUse> blocks;
  Range extent{};
};

struct GmAccess {
  int region;
  bool writes;
  Footprint footprint;
  bool skips_l2;
  bool is_atomic = false;
  bool skips_cache = false;  // The scalar pipe's.
  // Of a scalar read from that cache: the epoch in which its line came from memory.
  std::optional<std::int32_t> fetched{};
};

// Within a vector function, how many of the steps just before this one may not have finished with
// UB.
struct InFlight {
  std::int64_t stores = 0;
  std::int64_t loads = 0;
  // Whether the load that many steps back has finished nonetheless, by the flow of its data.
  std::function<bool(std::int64_t)> load_is_done;
  // The function was called directly, so two calls from one place look like one.
  bool may_be_several_calls = false;
};

// What an instruction's time depends on besides its Op and Type.
enum class Variant : std::uint8_t {
  plain,
  by_scalar,  // One factor is a scalar.
  software,   // An accurate algorithm of 3510.
  by_block,   // Reductions.
  whole_sum,
  whole_extreme,
  scattered,  // A register's load or store by blocks or by elements.
  tiling_data,
  fused,  // A step of a high-level call that starts no instruction of its own.
};

constexpr Variant variant_of(const Arithmetic& arithmetic) {
  const Accuracy accuracy = arithmetic.accuracy;
  return accuracy.exact || accuracy.keeps_subnormals ? Variant::software : Variant::plain;
}

constexpr Variant variant_of(const Reduce& reduce, Group group) {
  if (group != Group::repeat) return group == Group::block ? Variant::by_block : Variant::plain;
  return reduce.reduction == Reduction::sum ? Variant::whole_sum : Variant::whole_extreme;
}

struct Instruction {
  Call call{};
  Pipe pipe{};
  Op op{};
  Type type{};
  Variant variant{};
  std::int64_t repeats = 0;    // Of a copy: the least cycles that its shape takes.
  bool is_count_form = false;  // Of an elementwise call.
  std::optional<GmAccess> global;
  InFlight in_flight;

  [[nodiscard]] std::span<const UbAccess> operands() const { return {slots.data(), used}; }

  // The slots keep their memory from one instruction to the next.
  std::array<UbAccess, 5> slots;
  std::size_t used = 0;
};

}  // namespace ascsim::detail
