#include "reg/pairs.h"

#include <array>

#include "numerics/arithmetic.h"

namespace ascsim::detail {
namespace {

// The lower and the upper lanes of an operand, each in a register of `width`-byte lanes.
class Halves {
 public:
  Halves(const Call& call, RegSource source, int width)
      : call_(call),
        source_(source),
        part_(width / 2),
        registers_{{{call, nullptr}, {call, nullptr}}} {
    if (source.reg == nullptr) return;
    if (source.is_pair) {
      interleave(call, true, part_, registers_[0], registers_[1], source.reg[0], source.reg[1]);
    } else {  // A mask, or elements half as wide.
      rearrange(call, {Pattern::unpack_low, part_}, registers_[0], *source.reg, *source.reg);
      rearrange(call, {Pattern::unpack_high, part_}, registers_[1], *source.reg, *source.reg);
    }
  }

  Register& operator[](int half) { return registers_.at(half); }
  RegSource source(int half) {
    return source_.reg == nullptr ? source_ : RegSource{&(*this)[half]};
  }

  void put_into(RegTarget dst) {
    if (dst.is_pair) {
      return interleave(call_, false, part_, dst.reg[0], dst.reg[1], registers_[0], registers_[1]);
    }
    rearrange(call_, {Pattern::evens, part_}, *dst.reg, registers_[0], registers_[1]);
  }

 private:
  const Call& call_;
  RegSource source_;
  int part_;
  std::array<Register, 2> registers_;
};

}  // namespace

void compute_pairs(const Call& call, const Arithmetic& arithmetic, RegTarget dst, RegSource a,
                   RegSource b, RegMask mask) {
  const int lanes = lanes_of(arithmetic);
  const int width = vector_bytes / lanes;
  const bool keeps = mask.merging || reads_destination(arithmetic.op);
  Halves result(call, {keeps ? dst.reg : nullptr, 0, dst.is_pair}, width);
  Halves first(call, a, width);
  Halves second(call, b, width);
  Halves active(call, {mask.reg}, width);
  for (const int half : {0, 1}) {
    RegSource source = first.source(half);
    if (arithmetic.op == Op::iota) source.scalar += half * lanes;
    compute(call, arithmetic, {&result[half]}, source, second.source(half),
            {active.source(half).reg, mask.merging});
  }
  result.put_into(dst);
}

void compare_pairs(const Call& call, Relation relation, Type type, Register& dst, RegSource a,
                   RegSource b, const Register& mask) {
  Halves result(call, {}, size_of(type));
  Halves first(call, a, size_of(type));
  Halves second(call, b, size_of(type));
  Halves active(call, {&mask}, size_of(type));
  for (const int half : {0, 1}) {
    compare(call, relation, type, result[half], first.source(half), second.source(half),
            active[half]);
  }
  result.put_into({&dst});
}

void reduce_pair(const Call& call, const Reduce& how, RegTarget dst, RegSource src,
                 const Register& mask) {
  const Type type = how.type;
  Halves values(call, src, size_of(type));
  Halves active(call, {&mask}, size_of(type));
  for (const int half : {0, 1}) {
    reduce(call, {how.reduction, type}, Group::repeat, {&values[half]}, {&values[half]},
           active[half]);
  }
  const Op op = std::array{Op::add, Op::max, Op::min}[static_cast<int>(how.reduction)];
  compute(call, {op, type, type}, {&values[0]}, {&values[0]}, {&values[1]}, {});
  compute(call, {Op::move, type, type}, {&values[1]}, {}, {}, {});
  values.put_into(dst);
}

void store_pair(const Call& call, int width, void* address, const Register* pair,
                const Register& mask) {
  Halves values(call, {pair, 0, true}, width);
  Halves active(call, {&mask}, width);
  for (const int half : {0, 1}) {
    store(call, {Pattern::straight, width}, static_cast<char*>(address) + half * vector_bytes,
          values[half], active[half]);
  }
}

}  // namespace ascsim::detail
