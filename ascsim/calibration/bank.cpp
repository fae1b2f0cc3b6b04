// A thousand Adds of 64 repeats of floats, with the operands at chosen places in UB.

#include "rows.h"

namespace calibration {
namespace {

Row bank(const std::string& id, uint32_t src1, uint32_t dst, uint8_t block_stride = 1,
         uint8_t repeat_stride = 8) {
  const auto kernel = [=](GM_ADDR, GM_ADDR, GM_ADDR) {
    const auto at = [](uint32_t address) { return local<float>(address, 4096); };
    for (int i = 0; i < 1000; ++i) {
      Add(at(dst), at(0), at(src1), 64, 64, {1, block_stride, 1, 8, repeat_stride, 8});
    }
  };
  // The times are whole cycles at that clock.
  return {id, 1, 32, kernel, 1, {.auto_sync = true, .clock_mhz = 1800}};
}

}  // namespace

Rows bank_rows() {
  return {bank("bank_a2_1", 0x10100, 0x20000),       bank("bank_a2_2", 0x4000, 0x10000),
          bank("bank_a2_3", 0x10000, 0x14100),       bank("bank_a2_4", 0x10100, 0x4000),
          bank("bank_a2_5", 0x10100, 0x4020),        bank("bank_a2_6", 0x10100, 0x10100),
          bank("bank_a2_7", 0x10100, 0x10100, 0, 1), bank("bank_a2_8", 0x10100, 0x10100, 0, 8)};
}

}  // namespace calibration
