// LocalTensor and GlobalTensor: typed places in UB and in global memory.
#pragma once

#include <optional>

#include "ascsim/ascendc/field.h"
#include "ascsim/ascendc/supported.h"
#include "ascsim/detail/control.h"

ASCSIM_BEGIN_API

// clang-format off
// NOLINTNEXTLINE(readability-enum-initial-value): some have two names.
enum class TPosition : uint8_t {
  GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM,
  C2PIPE2GM, C2PIPE2LOCAL, MAX,
};
// clang-format on
using QuePosition = TPosition;
enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C, BIAS, FIXBUF, MAX };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };
enum class CacheMode : uint8_t {
  CACHE_MODE_DISABLE = 0,
  CACHE_MODE_NORMAL = 1,
  CACHE_MODE_PERSISTENT = 4
};
enum class CacheRwMode : uint8_t { READ = 1, WRITE, RW };
enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

// NOLINTBEGIN(modernize-avoid-c-arrays): as in CANN.
struct ShapeInfo {
  ShapeInfo() = default;
  ShapeInfo(uint8_t dims, const uint32_t* sizes, DataFormat format = DataFormat::ND)
      : ShapeInfo(dims, sizes, dims, sizes, format) {}
  ShapeInfo(uint8_t dims, const uint32_t* sizes, uint8_t originalDims,
            const uint32_t* originalSizes, DataFormat format)
      : shapeDim(dims), originalShapeDim(originalDims), dataFormat(format) {
    for (uint8_t i = 0; i < dims && i < 8; ++i) shape[i] = sizes[i];
    for (uint8_t i = 0; i < originalDims && i < 8; ++i) originalShape[i] = originalSizes[i];
  }

  uint8_t shapeDim = 0;
  uint8_t originalShapeDim = 0;
  DataFormat dataFormat = DataFormat::ND;
  uint32_t shape[8] = {};
  uint32_t originalShape[8] = {};
};
// NOLINTEND(modernize-avoid-c-arrays)

namespace sim {

constexpr bool is_in_ub(TPosition position) {
  return position >= TPosition::VECIN && position <= TPosition::VECCALC;
}

inline Global global_at(const volatile void* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  return {address, address};
}

// What `a + b` gives for two tensors. It is computed when a third is assigned it.
template <typename T>
struct Expression;

// What tensor(i) gives in place of a reference, so that the access is checked.
template <typename T, typename Place>
class Element {
 public:
  Element(const Call& call, const Place& place) : call_(call), place_(place) {}
  Element(const Element&) = default;

  operator T() const {
    T value;
    get_value(call_, place_, &value, sizeof(T));
    return value;
  }
  // half and bfloat16_t go on to float, which would be a second conversion.
  template <typename U, typename = std::enable_if_t<std::is_class_v<T> && std::is_arithmetic_v<U>>>
  operator U() const {
    return static_cast<U>(operator T());
  }

  Element& operator=(T value) {
    set_value(call_, place_, &value, sizeof(T));
    return *this;
  }
  Element& operator=(const Element& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    *this = other.operator T();
    return *this;
  }
  Element& operator+=(T value) { return *this = static_cast<T>(operator T() + value); }
  Element& operator-=(T value) { return *this = static_cast<T>(operator T() - value); }
  Element& operator*=(T value) { return *this = static_cast<T>(operator T() * value); }

 private:
  Call call_;
  Place place_;
};

// Gives the API's own functions the inside of a tensor.
struct Inside {
  template <typename Tensor>
  static const auto& place(const Tensor& tensor) {
    return tensor.place_;
  }
  template <typename Tensor>
  static Tensor make(const Local& place, TPosition position) {
    return Tensor(place, position);
  }
};

template <typename Tensor>
const auto& place(const Tensor& tensor) {
  return Inside::place(tensor);
}

}  // namespace sim

template <typename T>
using PrimT = T;

template <typename T>
class LocalTensor {
 public:
  using PrimType = T;

  LocalTensor() = default;
  LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize, ASCSIM_SITE)
      : LocalTensor(sim::place_tensor(site.call("LocalTensor"), addr, sim::bytes_of<T>(tileSize)),
                    pos) {
    if (!sim::is_in_ub(pos)) sim::unsimulated(site.call("a LocalTensor of the cube"), "");
  }
  template <typename U>
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): it writes the elements, as in CANN.
  void operator=(const sim::Expression<U>& expression) const {
    expression.assign_to(*this);
  }

  LocalTensor operator[](uint32_t offset) const {
    LocalTensor tail = *this;
    tail.place_.address += sim::bytes_of<T>(offset);
    if (bytes_) *tail.bytes_ -= sim::bytes_of<T>(offset);
    return tail;
  }

  template <typename U>
  [[nodiscard]] LocalTensor<U> ReinterpretCast() const {
    LocalTensor<U> other(place_, position_);
    other.bytes_ = bytes_;
    return other;
  }

  [[nodiscard]] T GetValue(uint32_t index, ASCSIM_SITE) const { return at(index, ASCSIM_CALL); }
  template <typename S>
  void SetValue(uint32_t index, S value, ASCSIM_SITE) const {
    at(index, ASCSIM_CALL) = static_cast<T>(value);
  }
  auto operator()(uint32_t index, ASCSIM_SITE) const { return at(index, ASCSIM_CALL); }

  [[nodiscard]] auto GetPhyAddr(uint32_t offset = 0, ASCSIM_SITE) const {
    void* const address =
        static_cast<char*>(sim::host_address(ASCSIM_CALL, place_)) + sim::bytes_of<T>(offset);
#ifdef ASCSIM_AS_ON_CHIP
    return reinterpret_cast<uint64_t>(address);
#else
    return static_cast<T*>(address);
#endif
  }
  [[nodiscard]] uint32_t GetSize(ASCSIM_SITE) const {
    if (!bytes_) sim::report_no_size(ASCSIM_CALL);
    return bytes_ > 0 ? sim::count_of<T>(bytes_.value_or(0)) : 0;
  }
  void SetSize(uint32_t size) { bytes_ = sim::bytes_of<T>(size); }
  [[nodiscard]] uint32_t GetLength() const { return bytes_.value_or(0); }
  void SetBufferLen(uint32_t dataLen) { bytes_ = dataLen; }
  template <typename U>
  void SetAddrWithOffset(LocalTensor<U>& src, uint32_t offset) {
    *this = src[offset].template ReinterpretCast<T>();
  }
  void SetShapeInfo(const ShapeInfo& shapeInfo) { shape_ = shapeInfo; }
  [[nodiscard]] ShapeInfo GetShapeInfo() const { return shape_; }
  [[nodiscard]] int32_t GetPosition() const { return static_cast<int32_t>(position_); }

 private:
  friend sim::Inside;
  template <typename U>
  friend class LocalTensor;

  LocalTensor(const sim::Local& place, TPosition position)
      : place_(place), bytes_(place.end - place.address), position_(position) {}

  [[nodiscard]] sim::Element<T, sim::Local> at(uint32_t index, const sim::Call& call) const {
    return {call, (*this)[index].place_};
  }

  sim::Local place_;
  std::optional<int64_t> bytes_;
  TPosition position_ = TPosition::VECCALC;
  ShapeInfo shape_;
};

template <typename T>
class GlobalTensor {
 public:
  using PrimType = T;

  void SetGlobalBuffer(T* buffer) {
    place_.address = place_.begin = reinterpret_cast<std::uintptr_t>(buffer);
    place_.end.reset();
  }
  void SetGlobalBuffer(T* buffer, uint64_t bufferSize) {
    SetGlobalBuffer(buffer);
    place_.end = place_.begin + sim::bytes_of<T>(bufferSize);
  }

  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor tail = *this;
    tail.place_.address += sim::bytes_of<T>(offset);
    return tail;
  }

#if __NPU_ARCH__ == 3510
  template <typename U>
  [[nodiscard]] GlobalTensor<U> ReinterpretCast() const {
    GlobalTensor<U> other;
    other.place_ = place_;
    return other;
  }
#endif

  [[nodiscard]] T GetValue(uint64_t offset, ASCSIM_SITE) const { return at(offset, ASCSIM_CALL); }
  void SetValue(uint64_t offset, T value, ASCSIM_SITE) { at(offset, ASCSIM_CALL) = value; }
  auto operator()(uint64_t offset, ASCSIM_SITE) const { return at(offset, ASCSIM_CALL); }

  [[nodiscard]] const T* GetPhyAddr() const { return GetPhyAddr(0); }
  [[nodiscard]] T* GetPhyAddr(uint64_t offset) const {
    return reinterpret_cast<T*>(place_.address +
                                sim::bytes_of<T>(offset));  // NOLINT(performance-no-int-to-ptr)
  }
  // Unlike a LocalTensor's, it does not shrink with an offset.
  [[nodiscard]] uint64_t GetSize(ASCSIM_SITE) const {
    if (!place_.end) sim::report_no_size(ASCSIM_CALL);
    return sim::count_of<T>(place_.end.value_or(place_.begin) - place_.begin);
  }

  template <CacheRwMode rwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode mode) {
    const bool skip = mode == CacheMode::CACHE_MODE_DISABLE;
    if (rwMode != CacheRwMode::WRITE) place_.reads_skip_l2 = skip;
    if (rwMode != CacheRwMode::READ) place_.writes_skip_l2 = skip;
  }

 private:
  friend sim::Inside;
  template <typename U>
  friend class GlobalTensor;

  [[nodiscard]] sim::Element<T, sim::Global> at(uint64_t offset, const sim::Call& call) const {
    return {call, (*this)[offset].place_};
  }

  sim::Global place_;
};

template <typename T, CacheLine entireType, DcciDst dcciDst = DcciDst::CACHELINE_ALL>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& dst, ASCSIM_SITE) {
  sim::clean_cache(ASCSIM_CALL, sim::place(dst), entireType == CacheLine::ENTIRE_DATA_CACHE);
}

// Hints, which change no result.
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t>& /*src*/, T /*cacheOffset*/) {}
inline void ICachePreLoad(int64_t /*preFetchLen*/) {}

template <typename T>
T ReadGmByPassDCache(T* addr, ASCSIM_SITE) {
  std::remove_cv_t<T> value;
  sim::access_uncached(ASCSIM_CALL, sim::global_at(addr), &value, sizeof(T), false);
  return value;
}
template <typename T>
void WriteGmByPassDCache(T* addr, T value, ASCSIM_SITE) {
  sim::access_uncached(ASCSIM_CALL, sim::global_at(addr), &value, sizeof(T), true);
}

// Hands out UB from address 0, for kernels without a TPipe.
template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
 public:
  [[nodiscard]] uint32_t GetCurAddr() const { return head_; }

  template <TPosition pos, class DataType>
  LocalTensor<DataType> Alloc(uint32_t tileSize, ASCSIM_SITE) {
    LocalTensor<DataType> tensor(pos, head_, tileSize, site);
    head_ += (sim::bytes_of<DataType>(tileSize) + ONE_BLK_SIZE - 1) / ONE_BLK_SIZE * ONE_BLK_SIZE;
    return tensor;
  }
  template <TPosition pos, class DataType, uint32_t tileSize>
  LocalTensor<DataType> Alloc(ASCSIM_SITE) {
    return Alloc<pos, DataType>(tileSize, site);
  }
  template <class DataType>
  LocalTensor<DataType> Alloc(uint32_t tileSize, ASCSIM_SITE) {
    return Alloc<TPosition::VECCALC, DataType>(tileSize, site);
  }
  template <class DataType, uint32_t tileSize>
  LocalTensor<DataType> Alloc(ASCSIM_SITE) {
    return Alloc<DataType>(tileSize, site);
  }

 private:
  uint32_t head_ = 0;
};

ASCSIM_END_API
