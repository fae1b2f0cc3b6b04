// The values of an operator's attributes.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace gert {

class ContinuousVector {
 public:
  template <typename T>
  explicit ContinuousVector(std::vector<T> elements) : size_(elements.size()) {
    elements.resize(size_ + 1);  // So that an empty one has an address.
    const auto kept = std::make_shared<std::vector<T>>(std::move(elements));
    data_ = {kept, kept->data()};
  }

  [[nodiscard]] std::size_t GetSize() const { return size_; }
  [[nodiscard]] std::size_t GetCapacity() const { return size_; }
  [[nodiscard]] const void* GetData() const { return data_.get(); }

 private:
  std::size_t size_;
  std::shared_ptr<const void> data_;
};

template <typename T>
struct TypedContinuousVector : ContinuousVector {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): as in CANN.
  [[nodiscard]] const T* GetData() const {
    return static_cast<const T*>(ContinuousVector::GetData());
  }
};

struct ContinuousVectorVector {
  [[nodiscard]] std::size_t GetSize() const { return lists.size(); }
  [[nodiscard]] const ContinuousVector* Get(std::size_t index) const {
    return index < lists.size() ? &lists[index] : nullptr;
  }

  std::vector<ContinuousVector> lists;
};

// As in CANN, a value is given as whatever type it is asked for. So a number is kept as its bits.
struct RuntimeAttrs {
  template <typename T>
  [[nodiscard]] const T* GetAttrPointer(std::size_t index) const {
    if (index >= values.size()) return nullptr;
    const auto* const text = std::get_if<std::string>(&values[index]);
    const auto address = [](const auto& value) -> const void* { return &value; };
    return static_cast<const T*>(text != nullptr ? text->c_str()
                                                 : std::visit(address, values[index]));
  }
  [[nodiscard]] auto GetInt(std::size_t index) const { return GetAttrPointer<std::int64_t>(index); }
  [[nodiscard]] auto GetFloat(std::size_t index) const { return GetAttrPointer<float>(index); }
  [[nodiscard]] auto GetBool(std::size_t index) const { return GetAttrPointer<bool>(index); }
  [[nodiscard]] auto GetStr(std::size_t index) const { return GetAttrPointer<char>(index); }
  [[nodiscard]] auto GetListInt(std::size_t index) const {
    return GetAttrPointer<TypedContinuousVector<std::int64_t>>(index);
  }
  [[nodiscard]] auto GetListFloat(std::size_t index) const {
    return GetAttrPointer<TypedContinuousVector<float>>(index);
  }
  [[nodiscard]] auto GetListListInt(std::size_t index) const {
    return GetAttrPointer<ContinuousVectorVector>(index);
  }
  [[nodiscard]] std::size_t GetAttrNum() const { return values.size(); }

  std::vector<std::variant<std::uint64_t, std::string, ContinuousVector, ContinuousVectorVector>>
      values;
};

}  // namespace gert
