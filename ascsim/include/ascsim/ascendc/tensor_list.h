// An argument that is a list of tensors. Its first word is the offset of their addresses. Then each
// has a word, with its rank below its index, and one for each extent.
#pragma once

#include "ascsim/ascendc/tensor.h"

ASCSIM_BEGIN_API

template <typename T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* shapePtr) { shape_ = shapePtr; }
  [[nodiscard]] uint64_t GetDim() const { return rank_; }
  [[nodiscard]] uint64_t GetIndex() const { return index_; }
  [[nodiscard]] uint64_t GetShape(uint32_t offset) const { return shape_[offset]; }
  [[nodiscard]] T* GetDataPtr() const { return data_; }
  [[nodiscard]] GlobalTensor<T> GetDataObj() const {
    uint64_t size = 1;
    for (uint64_t i = 0; i < rank_; ++i) size *= shape_[i];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_, size);
    return tensor;
  }

 private:
  friend class ListTensorDesc;
  uint64_t* shape_ = nullptr;
  uint64_t rank_ = 0;
  uint64_t index_ = 0;
  T* data_ = nullptr;
};

class ListTensorDesc {
 public:
  ListTensorDesc() = default;
  ListTensorDesc(void* data, uint32_t /*length*/ = ~0U, uint32_t /*shapeSize*/ = ~0U) {
    Init(data);
  }
  void Init(void* data, uint32_t /*length*/ = ~0U, uint32_t /*shapeSize*/ = ~0U) {
    words_.SetGlobalBuffer(static_cast<uint64_t*>(data));
  }

  [[nodiscard]] uint32_t GetSize(ASCSIM_SITE) const {
    return (words_.GetValue(0, site) / 8 - 1) / words_each(site);
  }

  template <typename T>
  [[nodiscard]] T* GetDataPtr(uint32_t index, ASCSIM_SITE) const {
    sim::check_range(ASCSIM_CALL, "index", index, 0, int64_t{GetSize(site)} - 1);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return reinterpret_cast<T*>(words_.GetValue(words_.GetValue(0, site) / 8 + index, site));
  }

  template <typename T>
  void GetDesc(TensorDesc<T>& desc, uint32_t index, ASCSIM_SITE) const {
    desc.data_ = GetDataPtr<T>(index, site);
    desc.index_ = index;
    desc.rank_ = rank(site);
    if (desc.shape_ == nullptr) sim::trap(ASCSIM_CALL, "desc has had SetShapeAddr");
    for (uint64_t i = 0; i < desc.rank_; ++i) {
      desc.shape_[i] = words_.GetValue(2 + index * words_each(site) + i, site);
    }
  }

 private:
  [[nodiscard]] uint32_t rank(sim::Site site) const {
    return static_cast<uint32_t>(words_.GetValue(1, site));
  }
  // A list without shapes has a word of all ones in their place.
  [[nodiscard]] uint64_t words_each(sim::Site site) const {
    return rank(site) == 0 ? 2 : rank(site) + 1;
  }

  GlobalTensor<uint64_t> words_;
};

ASCSIM_END_API
