// A mask register, as an operation on elements of some width sees it.
#pragma once

#include "numerics/numbers.h"
#include "reg/vector_function.h"

namespace ascsim::detail {

struct Activity {
  // An element obeys the bit of its byte `part_offset`, the lowest unless a cast says otherwise.
  Activity(const Register* mask, int width, int part_offset = 0) {
    if (mask == nullptr) return;
    const auto element = low_bits<std::uint32_t>(width);
    for (int block = 0; block < vector_blocks; ++block) {
      std::uint32_t set = 0;
      std::uint32_t unknown = 0;
      for (int at = 0; at < block_bytes; at += width) {
        set |= (mask->value.bytes[block * block_bytes + at + part_offset] & 1U) << at;
        unknown |= (mask->value.unknown[block * block_bytes + at + part_offset] & 1U) << at;
      }
      active.blocks[block] = set * element;
      unsure.blocks[block] = unknown * element;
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
