// The vocabulary in which the API's templates describe a call to the library.
#pragma once

#include <cstdint>
#include <optional>

#include "ascsim/detail/export.h"
#include "ascsim/detail/float_format.h"

namespace ascsim::detail {

// An API call in a kernel's source, and the architecture that it was compiled for.
struct Call {
  const char* name;
  const char* file;
  int line;
  int arch;
};

// The Unified Buffer of a core, in bytes.
struct UbSizes {
  int whole;
  int addressable;  // Above this, 3510 keeps its stack and scratch.
  int data;         // Above this, the Select of 2201 keeps its scratch.
  int safe;         // 2201's compiler may take 256 bytes more.
};

constexpr UbSizes ub_of(int arch) {
  constexpr int kb = 1024;
  if (arch == 2201) return {192 * kb, 192 * kb, 184 * kb, 184 * kb - 256};
  return {256 * kb, 248 * kb, 248 * kb, 248 * kb};
}

enum class Pipe : std::uint8_t { s, v, mte2, mte3 };

struct Event {
  Pipe from;
  Pipe to;
};

enum class Type : std::uint8_t { u8, i8, u16, i16, f16, bf16, u32, i32, f32, other };

constexpr int size_of(Type type) {
  if (type <= Type::i8) return 1;
  return type <= Type::bf16 ? 2 : 4;
}

// a and b are the sources, and d is the destination's former value.
enum class Op : std::uint8_t {
  move,
  add,
  sub,
  mul,
  div,
  max,
  min,
  mul_add_dst,  // a * b + d
  mul_dst_add,  // a * d + b
  abs_sub,
  exp_sub,
  leaky_relu,
  abs,
  neg,
  relu,
  exp,
  ln,
  sqrt,
  rsqrt,
  reciprocal,
  sigmoid,
  silu,
  bit_and,
  bit_or,
  bit_xor,
  bit_not,
  shift_left,
  shift_right,
  shift_right_rounded,
  cast,
  iota,  // a plus the lane's index
  // These have functions of their own.
  compare,
  select,
  reduce,
  rearrange,
  gather,
  load,
  store,
  copy,
  sync,
};

enum class Relation : std::uint8_t { lt, gt, eq, le, ge, ne };

// What the software algorithms of 3510 improve on the plain instruction.
struct Accuracy {
  bool keeps_subnormals = false;
  bool exact = false;
};

struct Arithmetic {
  Op op;
  Type to;
  Type from;
  Round round = Round::none;
  Accuracy accuracy{};
  // The SatMode of a cast that has one. Without it, integers saturate and floats do not.
  std::optional<bool> saturates{};
};

// A place in UB, and the tensor that it lies in.
struct Local {
  std::int64_t address = 0;
  std::int64_t end = -1;  // Negative until the tensor is given memory.
  int buffer = -1;        // Of a queue, if the tensor came from one.
  std::uint32_t generation = 0;
  bool internal = false;  // The API's own memory.
};

// A place in global memory, and the GlobalTensor that it lies in.
struct Global {
  std::uintptr_t address = 0;
  std::uintptr_t begin = 0;
  std::optional<std::uintptr_t> end{};  // If SetGlobalBuffer was given a size.
  bool reads_skip_l2 = false;
  bool writes_skip_l2 = false;
};

// Reports `value` unless it is in [least, most].
ASCSIM_API void check_range(const Call& call, const char* name, std::int64_t value,
                            std::int64_t least, std::int64_t most);

}  // namespace ascsim::detail
