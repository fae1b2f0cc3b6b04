// Tiling data that is declared by macros. `ascsim build` writes the kernel a struct of the same
// layout, which is CANN's: each field aligned to its size, and each struct to 8 bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <stdexcept>

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define BEGIN_TILING_DATA_DEF(Name)                                                            \
  struct alignas(8) Name {                                                                     \
    [[nodiscard]] std::size_t GetDataSize() const { return sizeof(Name); }                     \
    void SaveToBuffer(void* to, std::size_t room) const {                                      \
      if (room < sizeof(Name)) throw std::length_error("SaveToBuffer has no room for " #Name); \
      std::memcpy(to, this, sizeof(Name));                                                     \
    }
#define TILING_DATA_FIELD_DEF(Type, name)                   \
  void set_##name(Type value) { name##_ = value; }          \
  [[nodiscard]] Type get_##name() const { return name##_; } \
  Type name##_{};
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                     \
  void set_##name(const Type* values) { std::memmove(name##_, values, sizeof name##_); } \
  Type* get_##name() { return name##_; }                                                 \
  Type name##_[count]{};
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) alignas(8) Type name{};
// clang-format off
#define END_TILING_DATA_DEF };
// clang-format on
#define REGISTER_TILING_DATA_CLASS(Operator, Name)
// NOLINTEND(bugprone-macro-parentheses)

namespace optiling {}
