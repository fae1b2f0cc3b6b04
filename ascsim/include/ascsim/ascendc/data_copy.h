// DataCopy and DataCopyPad.
#pragma once

#include "ascsim/ascendc/supported.h"
#include "ascsim/ascendc/tensor.h"
#include "ascsim/detail/transfer.h"

ASCSIM_BEGIN_API

struct DataCopyParams {
  constexpr DataCopyParams() : DataCopyParams(1, 0, 0, 0) {}
  constexpr DataCopyParams(sim::U16 count, sim::U16 len, sim::U16 src, sim::U16 dst)
      : blockCount(count), blockLen(len), srcStride(src), dstStride(dst) {}

  sim::Member<uint16_t> blockCount;
  sim::Member<uint16_t> blockLen;
  union {
    sim::Member<uint16_t> srcStride;
    sim::Member<uint16_t> srcGap;
  };
  union {
    sim::Member<uint16_t> dstStride;
    sim::Member<uint16_t> dstGap;
  };
};

struct DataCopyExtParams {
  using Gap = std::conditional_t<__NPU_ARCH__ == 2201, uint32_t, int64_t>;

  constexpr DataCopyExtParams() : DataCopyExtParams(1, 0, 0, 0, 0) {}
  constexpr DataCopyExtParams(sim::U16 count, sim::U32 len, sim::Field<Gap> src,
                              sim::Field<Gap> dst, uint32_t reserved)
      : blockCount(count), blockLen(len), srcStride(src), dstStride(dst), rsv(reserved) {}

  sim::Member<uint16_t> blockCount;
  sim::Member<uint32_t> blockLen;
  sim::Member<Gap> srcStride;
  sim::Member<Gap> dstStride;
  uint32_t rsv;
};

template <typename T>
struct DataCopyPadExtParams {
  constexpr DataCopyPadExtParams() = default;
  constexpr DataCopyPadExtParams(bool pads, sim::U8 left, sim::U8 right, T value)
      : isPad(pads), leftPadding(left), rightPadding(right), paddingValue(value) {}

  bool isPad = false;
  sim::Member<uint8_t> leftPadding{0};
  sim::Member<uint8_t> rightPadding{0};
  T paddingValue{};
};

template <typename T>
DataCopyPadExtParams(bool, int, int, T) -> DataCopyPadExtParams<T>;

// Its paddingValue is a bit pattern.
struct DataCopyPadParams : private DataCopyPadExtParams<uint64_t> {
  using DataCopyPadExtParams::DataCopyPadExtParams;
  using DataCopyPadExtParams::isPad;
  using DataCopyPadExtParams::leftPadding;
  using DataCopyPadExtParams::paddingValue;
  using DataCopyPadExtParams::rightPadding;
};

namespace sim {

constexpr int64_t most_bursts = 4095;

// Lengths and gaps in bytes, given the bytes in a unit of each.
inline Bursts bursts(const Call& call, const DataCopyParams& p, int64_t length_unit,
                     int64_t source_unit, int64_t destination_unit) {
  return {p.blockCount.checked(call, "blockCount", most_bursts),
          p.blockLen.checked(call, "blockLen") * length_unit,
          p.srcStride.checked(call, "srcStride") * source_unit,
          p.dstStride.checked(call, "dstStride") * destination_unit};
}

template <typename T>
Bursts counted_burst(const Call& call, U32 count) {
  return whole_blocks(call, bytes_of<T>(count.checked(call, "count")) / sizeof(T), sizeof(T));
}

inline Bursts block_bursts(const Call& call, const DataCopyParams& p) {
  return bursts(call, p, 32, 32, 32);
}

inline Bursts padded_bursts(const Call& call, const DataCopyParams& p, bool inbound) {
  return bursts(call, p, 1, inbound ? 1 : 32, inbound ? 32 : 1);
}

inline Bursts padded_bursts(const Call& call, const DataCopyExtParams& p, bool inbound) {
  constexpr int64_t most_gm_gap = (int64_t{1} << ASCSIM_BY_ARCH(32, 40)) - 1;
  constexpr int64_t most_ub_gap = (int64_t{1} << ASCSIM_BY_ARCH(32, 16)) - 1;
  const int64_t count = p.blockCount.checked(call, "blockCount", most_bursts);
  const int64_t bytes = p.blockLen.checked(call, "blockLen", (1 << 21) - 1);
  if (inbound) {
    return {count, bytes,
            p.srcStride.checked(call, "srcStride", most_gm_gap, ASCSIM_BY_ARCH(0, -bytes)),
            32 * p.dstStride.checked(call, "dstStride", most_ub_gap)};
  }
  return {count, bytes, 32 * p.srcStride.checked(call, "srcStride", most_ub_gap),
          p.dstStride.checked(call, "dstStride", most_gm_gap)};
}

template <typename T, typename Params, typename PadParams>
void copy_padded(const Call& call, const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const Params& params, const PadParams& pad, bool compact) {
  Bursts shape = padded_bursts(call, params, true);
  shape.compact = compact;
  shape.any_address = true;
  constexpr int64_t most = 32 / sizeof(T);
  copy(call, place(dst), place(src), shape,
       {sizeof(T), pad.isPad, pad.leftPadding.checked(call, "leftPadding", most),
        pad.rightPadding.checked(call, "rightPadding", most), bits_of(pad.paddingValue)});
}

template <typename T, typename Params>
void copy_padded(const Call& call, const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const Params& params, bool compact) {
  Bursts shape = padded_bursts(call, params, false);
  shape.compact = compact;
  shape.any_address = true;
  copy(call, place(dst), place(src), shape, sizeof(T));
}

}  // namespace sim

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, sim::U32 count, ASCSIM_SITE) {
  sim::copy(ASCSIM_CALL, sim::place(dst), sim::place(src),
            sim::counted_burst<T>(ASCSIM_CALL, count), {sizeof(T)});
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, sim::U32 count, ASCSIM_SITE) {
  sim::copy(ASCSIM_CALL, sim::place(dst), sim::place(src),
            sim::counted_burst<T>(ASCSIM_CALL, count), sizeof(T));
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::U32 count, ASCSIM_SITE) {
  sim::copy(ASCSIM_CALL, sim::place(dst), sim::place(src),
            sim::counted_burst<T>(ASCSIM_CALL, count));
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
              const DataCopyParams& repeatParams, ASCSIM_SITE) {
  sim::copy(ASCSIM_CALL, sim::place(dst), sim::place(src),
            sim::block_bursts(ASCSIM_CALL, repeatParams), {sizeof(T)});
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
              const DataCopyParams& repeatParams, ASCSIM_SITE) {
  sim::copy(ASCSIM_CALL, sim::place(dst), sim::place(src),
            sim::block_bursts(ASCSIM_CALL, repeatParams), sizeof(T));
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src,
              const DataCopyParams& repeatParams, ASCSIM_SITE) {
  sim::copy(ASCSIM_CALL, sim::place(dst), sim::place(src),
            sim::block_bursts(ASCSIM_CALL, repeatParams));
}

#if __NPU_ARCH__ == 3510
enum class PaddingMode : uint8_t { Normal, Compact };
#define ASCSIM_PAD_TEMPLATE template <typename T, PaddingMode mode = PaddingMode::Normal>
#define ASCSIM_COMPACT (mode == PaddingMode::Compact)
#else
#define ASCSIM_PAD_TEMPLATE template <typename T>
#define ASCSIM_COMPACT false
#endif

ASCSIM_PAD_TEMPLATE
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyParams& dataCopyParams, const DataCopyPadParams& padParams,
                 ASCSIM_SITE) {
  sim::copy_padded(ASCSIM_CALL, dst, src, dataCopyParams, padParams, ASCSIM_COMPACT);
}

ASCSIM_PAD_TEMPLATE
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                 const DataCopyExtParams& dataCopyParams, const DataCopyPadExtParams<T>& padParams,
                 ASCSIM_SITE) {
  sim::copy_padded(ASCSIM_CALL, dst, src, dataCopyParams, padParams, ASCSIM_COMPACT);
}

ASCSIM_PAD_TEMPLATE
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyParams& dataCopyParams, ASCSIM_SITE) {
  sim::copy_padded(ASCSIM_CALL, dst, src, dataCopyParams, ASCSIM_COMPACT);
}

ASCSIM_PAD_TEMPLATE
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src,
                 const DataCopyExtParams& dataCopyParams, ASCSIM_SITE) {
  sim::copy_padded(ASCSIM_CALL, dst, src, dataCopyParams, ASCSIM_COMPACT);
}

#undef ASCSIM_PAD_TEMPLATE
#undef ASCSIM_COMPACT

template <typename T>
void SetPadValue(T paddingValue, ASCSIM_SITE) {
  sim::set_pad_value(ASCSIM_CALL, sim::bits_of(paddingValue));
}

ASCSIM_END_API
