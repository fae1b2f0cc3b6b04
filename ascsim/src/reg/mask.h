// A mask register, as an operation on elements of some width sees it.
#pragma once

#include "numerics/numbers.h"
#include "reg/vector_function.h"

namespace ascsim::detail {

struct Activity {
  // An element obeys the bit of its byte `part_offset`, the lowest unless a cast says otherwise.
  Activity(const Register* mask, int width, int part_offset = 0) {
    if (mask == nullptr) return;
    active = {};
    for (int at = 0; at < vector_bytes; at += width) {
      if ((mask->value.bytes[at + part_offset] & 1) != 0) active.add(at, width);
      if ((mask->value.unknown[at + part_offset] & 1) != 0) unsure.add(at, width);
    }
    edge = {mask->producer, ByteMask::all(), width};
  }

  // Where the mask came from never-written data, so does the result.
  void taint(Vector& result) const {
    if (unsure.empty()) return;
    for (int i = 0; i < vector_bytes; ++i) {
      if (unsure.has(i)) result.unknown[i] = 0xFF;
    }
  }

  ByteMask active = ByteMask::all();
  ByteMask unsure{};
  Edge edge{};
};

}  // namespace ascsim::detail
