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

// clang-format off
enum class Type : std::uint8_t {
  boolean, u8, i8, u16, i16, u32, i32, u64, i64, i4,
  f16, bf16, f32, f64, f8_e4m3, f8_e5m2, f8_e8m0, hif8, f4_e2m1, f4_e1m2,
  c32, c64,  // Complex: two f16, and two f32.
  other,
};
// clang-format on

constexpr int bits_in(Type type) {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  constexpr int bits[] = {8,  8,  8, 16, 16, 32, 32, 64, 64, 4,  16, 16,
                          32, 64, 8, 8,  8,  8,  4,  4,  32, 64, 8};
  return bits[static_cast<int>(type)];
}
// Two elements of four bits share a byte.
constexpr int size_of(Type type) { return (bits_in(type) + 7) / 8; }
constexpr bool is_integer(Type type) { return type < Type::f16; }
constexpr bool is_complex(Type type) { return type == Type::c32 || type == Type::c64; }
constexpr bool is_float(Type type) { return type >= Type::f16 && type < Type::c32; }

// a and b are the sources, and d is the destination's former value.
// The errors that a ulp_seed gives depend on the numbers of div, exp and sqrt.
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
  log2,
  log10,
  mul_high,  // The upper half of the product.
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
  compress,
  sort,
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
  // The SatMode of a cast that has one. Without it, a cast to an integer saturates, and nothing
  // else does.
  std::optional<bool> saturates{};
  bool then_relu = false;
  bool keeps_nan = false;  // When it saturates.
  double scale = 1;        // Of a cast from int32 to half.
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

// Stops the core at a call that ascsim declares but does not simulate. `mark` is "ascsim lacks" and
// its name, by which `ascsim build` finds it in a binary.
[[noreturn]] ASCSIM_API void unsimulated(const Call& call, const char* mark);

// Each takes or gives the bits of one element.
ASCSIM_API double to_number(Type type, std::uint64_t bits);
// An integer type saturates, and takes NaN as 0.
ASCSIM_API std::uint64_t to_bits(Type type, double number, Round round = Round::none);

// Reports `value` unless it is in [least, most].
ASCSIM_API void check_range(const Call& call, const char* name, std::int64_t value,
                            std::int64_t least, std::int64_t most);

}  // namespace ascsim::detail
