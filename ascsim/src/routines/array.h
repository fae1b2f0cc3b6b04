// The language that high-level calls are written in. Each operation on an Array is one basic call,
// with its arithmetic, its marks of what was never written, and its time: on 2201 a call of its
// own, and on 3510 a step of one vector function.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "ascsim/detail/routines.h"
#include "machine/port.h"

namespace ascsim::detail {

class Routine;

// An intermediate result. One with a single element may stand for a scalar.
struct Array {
  // A scalar, which takes the type of what it meets. Implicit, so that a formula can have plain
  // numbers.
  Array(double number);
  Array(Routine* owner, Type element, std::int64_t elements);

  [[nodiscard]] int width() const { return size_of(type); }
  // A scalar gives every lane its value.
  [[nodiscard]] Vector lanes(std::int64_t first, int how_many) const;
  void set_lanes(std::int64_t first, int how_many, const Vector& values);
  void copy_element(std::int64_t to, const Array& source, std::int64_t from);
  void append(const Array& more);
  [[nodiscard]] long double exact_number(std::int64_t index) const;  // Of 64-bit integers too.
  [[nodiscard]] double number(std::int64_t index) const {
    return static_cast<double>(exact_number(index));
  }
  [[nodiscard]] bool is_unknown(std::int64_t index) const;

  Routine* routine = nullptr;  // Null for a scalar.
  Type type;
  std::int64_t count;
  std::vector<std::uint8_t> bytes;
  std::vector<std::uint8_t> unknown;
};

// One high-level call.
class Routine {
 public:
  explicit Routine(const HighLevel& high);

  Array load(const char* name, const Term& term, Matrix shape);
  Array load(const char* name, const Term& term, std::int64_t count) {
    return load(name, term, {1, count, count});
  }
  // Casts it to the tensor's type. A Term without a tensor takes nothing.
  void store(const char* name, const Term& term, const Array& array, Matrix shape);
  void store(const char* name, const Term& term, const Array& array) {
    store(name, term, array, {1, array.count, array.count});
  }
  // On 2201, where intermediate results pass through UB, so much of the workspace is lost.
  void use_workspace(std::int64_t bytes, std::int64_t least_bytes = block_bytes);
  // For operands that CANN's pages keep apart. Each has so many elements.
  void check_apart(const Term& dst, std::int64_t dst_count, const Term& src, std::int64_t src_count,
                   Severity severity = Severity::error);
  void spoil(const Term& term, std::int64_t count);
  // Accounts for a basic call.
  void charge(Op op, Type type, std::int64_t repeats, Variant variant = Variant::plain);

  Core& core;
  const Call call;
  bool ends_with_barrier = true;  // As most of CANN's do on 2201.

 private:
  Instruction& begin_access(std::int64_t bytes);
  void end_step();

  void check_not_in_workspace(const char* name, Range operand);

  const Local* work_;
  Range used_work_{0, 0};
  std::vector<std::pair<const char*, Range>> loaded_;
};

Array apply(Op op, const Array& a, const Array& b = 0.0);
Array cast(const Array& a, Type to, Round round = Round::nearest_even);
Array round_whole(const Array& a, Round round);
// A scalar of that type.
Array typed(double number, Type type);
// 0, 1, 2 and so on.
Array indices(Routine& routine, Type type, std::int64_t count);
// a * b + c, fused on 3510.
Array multiply_add(const Array& a, const Array& b, const Array& c);
// The result has a byte for each element, 0 or 1.
Array compare(const Array& a, Relation relation, const Array& b);
Array where(const Array& condition, const Array& a, const Array& b);
// Element i is a[from(i)]. Whole blocks, or one element for each, move faster than a Gather.
Array pick(const Array& a, std::int64_t count,
           const std::function<std::int64_t(std::int64_t)>& from, Op by = Op::rearrange);
// Pairwise, to one element for each of `rows` rows, or else for each column.
Array fold(const Array& a, Reduction reduction, std::int64_t rows, bool each_row);

inline Array operator+(const Array& a, const Array& b) { return apply(Op::add, a, b); }
inline Array operator-(const Array& a, const Array& b) { return apply(Op::sub, a, b); }
inline Array operator*(const Array& a, const Array& b) { return apply(Op::mul, a, b); }
inline Array operator/(const Array& a, const Array& b) { return apply(Op::div, a, b); }
inline Array operator<(const Array& a, const Array& b) { return compare(a, Relation::lt, b); }
inline Array operator>(const Array& a, const Array& b) { return compare(a, Relation::gt, b); }
inline Array operator==(const Array& a, const Array& b) { return compare(a, Relation::eq, b); }

// Floats of 16 bits are computed in float.
inline Array widened(const Array& a) { return is_float(a.type) ? cast(a, Type::f32) : a; }
// One element for each row becomes `columns`.
inline Array along_rows(const Array& a, std::int64_t columns) {
  return pick(a, a.count * columns, [=](std::int64_t i) { return i / columns; });
}

}  // namespace ascsim::detail
