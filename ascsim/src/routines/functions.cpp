// The high-level calls that work element by element.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "routines/math.h"

namespace ascsim::detail {
namespace {

Array logistic_times(const Array& x, const Array& exponent) {
  return x / (formula::exp(exponent * -1) + 1);
}

// By tanh, as x / (1 + exp(-2 sqrt(2 / pi) (x + 0.044715 x^3))).
Array gelu(const Array& x) { return logistic_times(x, (x * x * x * 0.044715 + x) * 1.5957691216); }

Array is_true(const Array& x) { return compare(x, Relation::ne, 0); }

// Of floats, which are computed in float. These take their arguments as x, y and z.
Array evaluate_function(Function function, bool careful, const Array& x, const Array& y,
                        const Array& z) {
  using namespace formula;
  switch (function) {
    case Function::exp: return exp(x);
    case Function::log: return log(x);
    case Function::log2: return log(x) * std::numbers::log2e;
    case Function::log10: return log(x) * std::numbers::log10e;
    case Function::power: return power(x, y);
    case Function::sin: return sine(x, 0, careful);
    case Function::cos: return sine(x, 0.5, careful);
    case Function::tan: return sine(x, 0, careful) / sine(x, 0.5, careful);
    case Function::asin: return asin(x);
    case Function::acos: return acos(x);
    case Function::atan: return atan(x);
    case Function::sinh: return sinh(x);
    case Function::cosh: return cosh(x);
    case Function::tanh: return tanh(x);
    case Function::asinh: return asinh(x);
    case Function::acosh: return acosh(x);
    case Function::atanh: return atanh(x);
    case Function::erf: return erf(x);
    case Function::erfc: return erfc(x);
    case Function::hypot: return hypot(x, y);
    case Function::floor: return round_whole(x, Round::floor);
    case Function::ceil: return round_whole(x, Round::ceil);
    case Function::rint: return round_whole(x, Round::nearest_even);
    case Function::trunc: return round_whole(x, Round::trunc);
    case Function::frac: return x - round_whole(x, Round::trunc);
    case Function::sign: return where(x > 0, 1, where(x < 0, typed(-1, x.type), 0));
    case Function::fmod: return fmod(x, y, careful);
    case Function::at_least: return max(x, y);
    case Function::at_most: return min(x, y);
    case Function::clamp: return min(max(x, y), z);
    case Function::fma: return multiply_add(x, y, z);
    case Function::where: return where(is_true(z), x, y);
    case Function::is_nan: return is_nan(x);
    case Function::is_inf: return abs(x) == HUGE_VAL;
    case Function::is_finite: return abs(x) < HUGE_VAL;
    case Function::logical_and: return apply(Op::bit_and, is_true(x), is_true(y));
    case Function::logical_or: return apply(Op::bit_or, is_true(x), is_true(y));
    case Function::logical_xor: return apply(Op::bit_xor, is_true(x), is_true(y));
    case Function::logical_not: return x == 0;
    case Function::bit_and: return apply(Op::bit_and, x, y);
    case Function::bit_or: return apply(Op::bit_or, x, y);
    case Function::bit_not: return apply(Op::bit_not, x);
    case Function::bit_xor: return apply(Op::bit_xor, x, y);
    case Function::gelu: return gelu(x);
    case Function::faster_gelu: return logistic_times(x, x * 1.702);
    case Function::swish: return logistic_times(x, x * y);
    case Function::swiglu: return x * logistic_times(y, y * z);
    case Function::geglu: return x * gelu(y);
    case Function::reglu: return x * max(y, 0);
    case Function::quantize: return cast(x, Type::f16) * cast(y, Type::f16) + cast(z, Type::f16);
    case Function::progression: return x * z + y;
  }
  return x;
}

// What a call asks and promises besides its result, from CANN's page and its steps on 2201.
struct Contract {
  enum class InPlace : std::uint8_t { wrong, harmless, allowed };
  InPlace in_place = InPlace::wrong;  // With dst at the start of a source.
  bool has_workspace = true;
  bool ends_with_barrier = true;
};

Contract contract_of(Function function, Type type) {
  using enum Contract::InPlace;
  const bool is_cast = type == Type::f32;  // Half is rounded by way of float.
  switch (function) {
    case Function::log:
    case Function::log10: return {allowed, false, false};
    case Function::log2: return {allowed, !is_cast, !is_cast};
    case Function::trunc: return {allowed, !is_cast};
    case Function::floor:
    case Function::ceil:
    case Function::rint: return {is_cast ? harmless : wrong, !is_cast, !is_cast};
    case Function::at_least:
    case Function::at_most: return {harmless, false, false};
    case Function::gelu:
    case Function::faster_gelu:
    case Function::quantize: return {allowed};
    case Function::tanh: return {harmless};
    case Function::swish:
    case Function::progression: return {wrong, false};
    default: return {};
  }
}

}  // namespace

void apply_function(const HighLevel& high, Function function, std::int64_t count, const Term& dst,
                    std::initializer_list<Term> arguments) {
  Routine routine(high);
  if (count <= 0) return;
  const Contract contract = contract_of(function, dst.type);
  routine.ends_with_barrier = contract.ends_with_barrier;
  // 3510 has each element in a register before it writes.
  const bool reads_once =
      contract.in_place != Contract::InPlace::wrong || routine.core.arch() == 3510;
  std::vector<Array> values;
  if (function == Function::progression) {
    values.push_back(widened(indices(routine, dst.type, count)));
  }
  for (const Term& term : arguments) {
    const bool is_in_place = term.tensor && dst.tensor &&
                             term.tensor->address == dst.tensor->address &&
                             size_of(dst.type) <= size_of(term.type);
    if (!is_in_place || contract.in_place != Contract::InPlace::allowed) {
      routine.check_apart(dst, count, term, count,
                          is_in_place && reads_once ? Severity::warning : Severity::error);
    }
    const Array value = routine.load("src", term, count);
    values.push_back(function == Function::where ? value : widened(value));
  }
  values.resize(3, 0.0);
  if (contract.has_workspace) routine.use_workspace(count * size_of(dst.type));
  routine.store("dst", dst,
                evaluate_function(function, high.careful, values[0], values[1], values[2]));
}

}  // namespace ascsim::detail
