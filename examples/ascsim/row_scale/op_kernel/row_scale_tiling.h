#pragma once

#include <cstdint>

struct RowScaleTiling {
  uint64_t rows;
  uint64_t columns;
  uint32_t tile;  // Columns at a time.
  float bias;
};
