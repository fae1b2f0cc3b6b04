// Operations on pairs of registers, each made of the same one on either half of the lanes.
#pragma once

#include "ascsim/detail/reg.h"

namespace ascsim::detail {

void compute_pairs(const Call& call, const Arithmetic& arithmetic, RegTarget dst, RegSource a,
                   RegSource b, RegMask mask);
void compare_pairs(const Call& call, Relation relation, Type type, Register& dst, RegSource a,
                   RegSource b, const Register& mask);
void reduce_pair(const Call& call, const Reduce& how, RegTarget dst, RegSource src,
                 const Register& mask);

}  // namespace ascsim::detail
