// `z = x + y` and the like, for all of the elements of z.
#pragma once

#include "ascsim/ascendc/select.h"

ASCSIM_BEGIN_API

namespace sim {

template <typename T>
struct Expression {
  template <typename U>
  void assign_to(const LocalTensor<U>& dst) const {
    const LocalTensor<T>& counted = std::is_same_v<U, T> ? dst.template ReinterpretCast<T>() : a;
    const Form form = Form::count(site.call("operator="), counted.GetSize(site));
    if (arithmetic.op != Op::compare) return apply(form, arithmetic, dst, a, b);
    compare(form.call, relation, arithmetic.from, form.repeats, &place(dst), source(a), source(b));
  }

  Arithmetic arithmetic;
  Relation relation;
  LocalTensor<T> a;
  LocalTensor<T> b;
  Site site;
};

// An operator can have no parameter of its own for the line.
template <typename T>
struct RightSide {
  RightSide(const LocalTensor<T>& operand, ASCSIM_SITE) : tensor(operand), where(site) {}
  const LocalTensor<T>& tensor;
  Site where;
};

}  // namespace sim

#define ASCSIM_OPERATOR(symbol, op, relation, types)                                             \
  template <typename T>                                                                          \
  sim::Expression<T> operator symbol(const LocalTensor<T>& a,                                    \
                                     const sim::Given<sim::RightSide<T>>& b) {                   \
    return {sim::on<T, sim::types>(sim::Op::op), sim::Relation::relation, a, b.tensor, b.where}; \
  }
ASCSIM_OPERATOR(+, add, eq, add_types)
ASCSIM_OPERATOR(-, sub, eq, add_types)
ASCSIM_OPERATOR(*, mul, eq, mul_types)
ASCSIM_OPERATOR(/, div, eq, div_types)
ASCSIM_OPERATOR(&, bit_and, eq, bit_types)
ASCSIM_OPERATOR(|, bit_or, eq, bit_types)
ASCSIM_OPERATOR(<, compare, lt, compare_types)
ASCSIM_OPERATOR(>, compare, gt, compare_types)
ASCSIM_OPERATOR(<=, compare, le, compare_types)
ASCSIM_OPERATOR(>=, compare, ge, compare_types)
ASCSIM_OPERATOR(==, compare, eq, compare_types)
ASCSIM_OPERATOR(!=, compare, ne, compare_types)
#undef ASCSIM_OPERATOR

ASCSIM_END_API
