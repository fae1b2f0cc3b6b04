// z = x + y over 8192 x 8192 halves, with a run of rows for each core.

#include <algorithm>
#include <array>

#include "rows.h"

namespace calibration {
namespace {

constexpr std::int64_t side = 8192;
using Halves = LocalTensor<half>;
using Slots = std::array<uint32_t, 6>;  // Of x, y and z, for each buffer.

constexpr Slots spaced(uint32_t bytes) {
  return {0, bytes, 2 * bytes, 3 * bytes, 4 * bytes, 5 * bytes};
}

void by_vector(const Halves& z, const Halves& x, const Halves& y, uint32_t count) {
  Add(z, x, y, count);
}

void by_scalar(const Halves& z, const Halves& x, const Halves& y, uint32_t count) {
  hand_over<HardEvent::MTE2_S>(0);
  for (uint32_t i = 0; i < count; ++i) {
    z.SetValue(i, static_cast<half>(static_cast<float>(x.GetValue(i)) +
                                    static_cast<float>(y.GetValue(i))));
  }
}

#if __NPU_ARCH__ == 3510
__simd_vf__ void add_function(__ubuf__ half* z, __ubuf__ half* x, __ubuf__ half* y,
                              uint32_t count) {
  Reg::RegTensor<half> a;
  Reg::RegTensor<half> b;
  for (uint32_t at = 0; count > 0; at += 128) {
    Reg::MaskReg mask = Reg::UpdateMask<half>(count);
    Reg::LoadAlign(a, x + at);
    Reg::LoadAlign(b, y + at);
    Reg::Add(a, a, b, mask);
    Reg::StoreAlign(z + at, a, mask);
  }
}

void by_register(const Halves& z, const Halves& x, const Halves& y, uint32_t count) {
  asc_vf_call<add_function>(z.GetPhyAddr(), x.GetPhyAddr(), y.GetPhyAddr(), count);
}
#endif

struct AddKernel {
  uint32_t tile;
  int buffers;
  Slots slots;
  bool inputs_use_l2 = true;
  decltype(by_vector)* add = by_vector;

  void run(int shrink, GM_ADDR x, GM_ADDR y, GM_ADDR z) const {
    const auto row = [](std::int64_t block) { return side * block / GetBlockNum(); };
    const std::int64_t begin = row(GetBlockIdx()) * side / shrink;
    const std::int64_t size = row(GetBlockIdx() + 1) * side / shrink - begin;
    const auto count = [&](std::int64_t i) {
      return static_cast<uint32_t>(std::min<std::int64_t>(tile, size - i * tile));
    };
    const auto slot = [&](int buffer, int which) {
      return local<half>(slots.at(3 * buffer + which), tile);
    };
    pipeline((size - 1) / tile + 1, buffers,
             [&](std::int64_t i, int b) {
               DataCopy(slot(b, 0), global<half>(x, inputs_use_l2)[begin + i * tile], count(i));
               DataCopy(slot(b, 1), global<half>(y, inputs_use_l2)[begin + i * tile], count(i));
             },
             [&](std::int64_t i, int b) { add(slot(b, 2), slot(b, 0), slot(b, 1), count(i)); },
             [&](std::int64_t i, int b) {
               DataCopy(global<half>(z)[begin + i * tile], slot(b, 2), count(i));
             });
  }
};

}  // namespace

Rows add_rows(int shrink) {
  const auto row = [&](const std::string& id, int blocks, const AddKernel& kernel) {
    const int less = blocks == 1 ? shrink_of_one_core : shrink;
    return Row{id, blocks, side * side * 2 / less,
               [=](GM_ADDR x, GM_ADDR y, GM_ADDR z) { kernel.run(less, x, y, z); }, less};
  };
  constexpr uint32_t large = __NPU_ARCH__ == 2201 ? 16384 : 21760;
  constexpr Slots slots = spaced(__NPU_ARCH__ == 2201 ? 32768 : 43680);
  return {
      row(id_of("add", "0"), 1, {4096, 1, slots, true, by_scalar}),
      row(id_of("add", "1"), 1, {4096, 1, slots}),
      row(id_of("add", "2"), all_cores, {4096, 1, slots}),
      row(id_of("add", "3"), all_cores, {large, 1, slots}),
      row(id_of("add", "4"), all_cores, {large, 2, slots}),
      row(id_of("add", "5"), all_cores, {large, 2, slots, false}),
#if __NPU_ARCH__ == 2201
      row("add_a2_6", all_cores, {16256, 2, {0, 32512, 131072, 65536, 98048, 163584}, false}),
      row("add_a2_3b", all_cores, {16512, 1, spaced(2 * 16512)}),
#else
      row("l2mode_950_3", all_cores, {20992, 2, spaced(2 * 20992), true, by_register}),
      row("l2mode_950_4", all_cores, {20992, 2, spaced(2 * 20992), false, by_register}),
#endif
  };
}

}  // namespace calibration
