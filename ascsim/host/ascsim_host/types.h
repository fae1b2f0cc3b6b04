// The statuses, element types and formats of CANN's host side, with the numbers that it gives them.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

using UINT32 = std::uint32_t;

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;

using graphStatus = std::uint32_t;
using Status = std::uint32_t;
inline constexpr graphStatus GRAPH_SUCCESS = 0;
inline constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
inline constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
inline constexpr Status SUCCESS = GRAPH_SUCCESS;
inline constexpr Status FAILED = GRAPH_FAILED;

inline constexpr std::int64_t UNKNOWN_DIM = -1;
inline constexpr std::int64_t UNKNOWN_DIM_NUM = -2;
// NOLINTBEGIN(bugprone-throwing-static-initialization): as in CANN.
inline const std::vector<std::int64_t> UNKNOWN_SHAPE{UNKNOWN_DIM};
inline const std::vector<std::int64_t> UNKNOWN_RANK{UNKNOWN_DIM_NUM};
// NOLINTEND(bugprone-throwing-static-initialization)

// NOLINTBEGIN(performance-enum-size, readability-enum-initial-value): as in CANN.
// clang-format off
enum DataType {
  DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8, DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64,
  DT_UINT64, DT_DOUBLE, DT_BOOL, DT_STRING, DT_DUAL_SUB_INT8, DT_DUAL_SUB_UINT8, DT_COMPLEX64,
  DT_COMPLEX128, DT_QINT8, DT_QINT16, DT_QINT32, DT_QUINT8, DT_QUINT16, DT_RESOURCE, DT_STRING_REF,
  DT_DUAL, DT_VARIANT, DT_BF16, DT_UNDEFINED, DT_INT4, DT_UINT1, DT_INT2, DT_UINT2, DT_COMPLEX32,
  DT_HIFLOAT8, DT_FLOAT8_E5M2, DT_FLOAT8_E4M3FN, DT_FLOAT8_E8M0, DT_FLOAT6_E3M2, DT_FLOAT6_E2M3,
  DT_FLOAT4_E2M1, DT_FLOAT4_E1M2, DT_MAX,
};

enum Format {
  FORMAT_NCHW, FORMAT_NHWC, FORMAT_ND, FORMAT_NC1HWC0, FORMAT_FRACTAL_Z, FORMAT_NC1HWC0_C04 = 12,
  FORMAT_FRACTAL_Z_C04, FORMAT_CHWN, FORMAT_HWCN = 16, FORMAT_C1HWNCoC0 = 25, FORMAT_NDHWC = 27,
  FORMAT_FRACTAL_ZZ, FORMAT_FRACTAL_NZ, FORMAT_NCDHW, FORMAT_DHWCN, FORMAT_NDC1HWC0,
  FORMAT_FRACTAL_Z_3D, FORMAT_CN, FORMAT_NC, FORMAT_DHWNC, FORMAT_RESERVED = 40, FORMAT_ALL,
  FORMAT_NULL, FORMAT_ND_RNN_BIAS, FORMAT_FRACTAL_ZN_RNN, FORMAT_NYUV, FORMAT_NYUV_A,
  FORMAT_NCL = 47, FORMAT_FRACTAL_NZ_C0_16 = 50, FORMAT_FRACTAL_NZ_C0_32,
  FORMAT_FRACTAL_NZ_C0_2, FORMAT_FRACTAL_NZ_C0_4, FORMAT_FRACTAL_NZ_C0_8, FORMAT_END,
  FORMAT_MAX = 0xFF,
};
// clang-format on
// NOLINTEND(performance-enum-size, readability-enum-initial-value)

// The size of a type of under a byte is this, plus its bits.
inline constexpr int kDataTypeSizeBitOffset = 1000;

}  // namespace ge

namespace ascsim::host {

struct TypeFacts {
  ge::DataType type;
  const char* name;
  int bits;
};

inline TypeFacts facts_of(ge::DataType type) {
#define ASCSIM_TYPE(name, bits) \
  TypeFacts { ge::name, #name, bits }
  // clang-format off
  static constexpr std::array all{
      ASCSIM_TYPE(DT_FLOAT, 32), ASCSIM_TYPE(DT_FLOAT16, 16), ASCSIM_TYPE(DT_BF16, 16),
      ASCSIM_TYPE(DT_DOUBLE, 64), ASCSIM_TYPE(DT_BOOL, 8), ASCSIM_TYPE(DT_INT4, 4),
      ASCSIM_TYPE(DT_INT8, 8), ASCSIM_TYPE(DT_INT16, 16), ASCSIM_TYPE(DT_INT32, 32),
      ASCSIM_TYPE(DT_INT64, 64), ASCSIM_TYPE(DT_UINT1, 1), ASCSIM_TYPE(DT_UINT8, 8),
      ASCSIM_TYPE(DT_UINT16, 16), ASCSIM_TYPE(DT_UINT32, 32), ASCSIM_TYPE(DT_UINT64, 64),
      ASCSIM_TYPE(DT_COMPLEX32, 32), ASCSIM_TYPE(DT_COMPLEX64, 64), ASCSIM_TYPE(DT_COMPLEX128, 128),
      ASCSIM_TYPE(DT_HIFLOAT8, 8), ASCSIM_TYPE(DT_FLOAT8_E5M2, 8), ASCSIM_TYPE(DT_FLOAT8_E4M3FN, 8),
      ASCSIM_TYPE(DT_FLOAT8_E8M0, 8), ASCSIM_TYPE(DT_FLOAT4_E2M1, 4), ASCSIM_TYPE(DT_FLOAT4_E1M2, 4)};
  // clang-format on
#undef ASCSIM_TYPE
  for (const TypeFacts& facts : all) {
    if (facts.type == type) return facts;
  }
  return {type, "UNDEFINED", 0};
}

}  // namespace ascsim::host

namespace ge {

inline int GetSizeByDataType(DataType type) {
  const int bits = ascsim::host::facts_of(type).bits;
  if (bits == 0) return -1;
  return bits < 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

inline std::int64_t GetSizeInBytes(std::int64_t count, DataType type) {
  return (count * ascsim::host::facts_of(type).bits + 7) / 8;
}

inline std::int32_t GetPrimaryFormat(std::int32_t format) { return format & 0xFF; }

class AscendString {
 public:
  AscendString(const char* text = "") : text_(text) {}
  [[nodiscard]] const char* GetString() const { return text_.c_str(); }
  [[nodiscard]] std::size_t GetLength() const { return text_.size(); }
  bool operator==(const AscendString& other) const { return text_ == other.text_; }

 private:
  std::string text_;
};

struct TypeUtils {
  static std::string DataTypeToSerialString(DataType type) {
    return ascsim::host::facts_of(type).name;
  }
  static AscendString DataTypeToAscendString(DataType type) {
    return ascsim::host::facts_of(type).name;
  }
  static std::string FormatToSerialString(Format format) {
    return format == FORMAT_ND ? "ND" : "format " + std::to_string(format);
  }
  static AscendString FormatToAscendString(Format format) {
    return FormatToSerialString(format).c_str();
  }
  static bool GetDataTypeLength(DataType type, std::uint32_t& length) {
    length = GetSizeByDataType(type);
    return GetSizeByDataType(type) > 0;
  }
};

}  // namespace ge
