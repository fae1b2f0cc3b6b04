#include "numerics/special_functions.h"

#include <bit>
#include <cmath>

#include "numerics/numbers.h"

namespace ascsim::detail {
namespace {

// SplitMix64's finaliser.
std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

// The estimates of 2201 look up the middle of one of these steps, and keep 9 bits of the result.
// This is the simplest rule that gives every sample on CANN's pages for Reciprocal and Rsqrt.
double middle_of_step(double fraction, double steps) {
  return (std::floor(fraction * steps) + 0.5) / steps;
}

double nine_bits(double from_1_to_2) { return std::round(from_1_to_2 * 256) / 256; }

double estimate_reciprocal(double x) {
  if (x == 0 || !std::isfinite(x)) return 1 / x;
  int exponent = 0;
  const double fraction = std::frexp(std::abs(x), &exponent);
  return std::copysign(std::ldexp(nine_bits(1 / middle_of_step(fraction, 512)), -exponent), x);
}

double estimate_rsqrt(double x) {
  if (x <= 0 || !std::isfinite(x)) return 1 / std::sqrt(x);
  int exponent = 0;
  double fraction = middle_of_step(std::frexp(x, &exponent), 256);
  if (exponent % 2 != 0) {
    fraction /= 2;
    ++exponent;
  }
  return std::ldexp(nine_bits(1 / std::sqrt(fraction)), -exponent / 2);
}

}  // namespace

SpecialFunctions::SpecialFunctions(const Numerics& numerics, Type type, Accuracy accuracy)
    : type_(type),
      estimates_(numerics.arch == 2201),
      flushes_(numerics.arch == 3510 && type != Type::f64 && !accuracy.keeps_subnormals),
      exact_(accuracy.exact),
      seed_(accuracy.exact ? std::nullopt : numerics.ulp_seed),
      min_normal_(type == Type::f16 ? 0x1p-14 : 0x1p-126) {}

double SpecialFunctions::flush(double x) const {
  return flushes_ && std::abs(x) < min_normal_ ? std::copysign(0.0, x) : x;
}

double SpecialFunctions::finish(Op op, double exact) const {
  const std::uint64_t bits = to_bits(type_, exact);
  const double rounded = to_number(type_, bits);
  // CANN's tables fix exp(0), x / x, zeros and infinities. Any other error is a function of the
  // exact result, as the chip's is of the inputs.
  if (seed_ && std::isfinite(rounded) && rounded != 0 && std::abs(exact) != 1) {
    const std::uint64_t key = std::bit_cast<std::uint64_t>(exact) + static_cast<std::uint64_t>(op);
    const double moved = to_number(type_, bits - 1 + mix(mix(*seed_ + 1) ^ key) % 3);
    if (std::isfinite(moved) && flush(moved) != 0 && flush(rounded) != 0) return moved;
  }
  return flush(rounded);
}

double SpecialFunctions::exp(double x) const { return finish(Op::exp, std::exp(flush(x))); }

double SpecialFunctions::ln(double x) const { return std::log(flush(x)); }

double SpecialFunctions::div(double x, double y) const {
  return finish(Op::div, flush(x) / flush(y));
}

double SpecialFunctions::sqrt(double x) const {
  // CANN documents this fault of its exact algorithm.
  if (exact_ && x > 0x1p126 && std::isfinite(x)) return 0;
  return finish(Op::sqrt, std::sqrt(flush(x)));
}

double SpecialFunctions::rsqrt(double x) const {
  return estimates_ ? estimate_rsqrt(x) : div(1, sqrt(x));
}

double SpecialFunctions::reciprocal(double x) const {
  return estimates_ ? estimate_reciprocal(x) : div(1, x);
}

double SpecialFunctions::logistic(double numerator, double x) const {
  return div(numerator, in_type(type_, 1 + exp(-x)));
}

}  // namespace ascsim::detail
