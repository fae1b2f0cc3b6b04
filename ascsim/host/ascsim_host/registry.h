// The functions that an operator registers.
#pragma once

#include <map>
#include <set>

#include "ascsim_host/contexts.h"

namespace ascsim::host {

template <typename Context>
using Callback = ge::graphStatus (*)(Context*);

struct Functions {
  Callback<gert::InferShapeContext> infer_shapes = nullptr;
  Callback<gert::InferDataTypeContext> infer_types = nullptr;
  Callback<gert::TilingContext> tile = nullptr;
  Callback<gert::TilingParseContext> parse = nullptr;
  std::shared_ptr<void> (*make_compile_info)() = nullptr;
  std::set<std::size_t> inputs_read{};  // Those whose values the host may read.
};

// By the operator's type.
inline std::map<std::string, Functions>& functions() {
  static std::map<std::string, Functions> all;
  return all;
}

}  // namespace ascsim::host

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
// A setting that only CANN's graph compiler has a use for.
#define ASCSIM_DROPPED(Class, Setting)           \
  template <typename... Args>                    \
  Class& Setting(const Args&... /*arguments*/) { \
    return *this;                                \
  }
#define ASCSIM_DROPPED_LIST(Class, Setting, Element) \
  Class& Setting(const std::vector<Element>& /*values*/ = {}) { return *this; }
// NOLINTEND(bugprone-macro-parentheses)

namespace gert {

enum class TilingPlacement : std::uint8_t { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
  template <typename Context>
  using Callback = ascsim::host::Callback<Context>;

 public:
  explicit OpImplRegisterV2(const char* type) noexcept : to_(&ascsim::host::functions()[type]) {}

  OpImplRegisterV2& InferShape(Callback<InferShapeContext> function) noexcept {
    return to_->infer_shapes = function, *this;
  }
  OpImplRegisterV2& InferDataType(Callback<InferDataTypeContext> function) noexcept {
    return to_->infer_types = function, *this;
  }
  OpImplRegisterV2& Tiling(Callback<TilingContext> function,
                           std::size_t /*most_bytes*/ = 0) noexcept {
    return to_->tile = function, *this;
  }
  template <typename CompileInfo>
  OpImplRegisterV2& TilingParse(Callback<TilingParseContext> function) noexcept {
    to_->make_compile_info = []() -> std::shared_ptr<void> {
      return std::make_shared<CompileInfo>();
    };
    return to_->parse = function, *this;
  }
  OpImplRegisterV2& InputsDataDependency(std::initializer_list<std::int32_t> entries) noexcept {
    return to_->inputs_read.insert(entries.begin(), entries.end()), *this;
  }
  OpImplRegisterV2& TilingInputsDataDependency(
      std::initializer_list<std::int32_t> entries,
      std::initializer_list<TilingPlacement> /*places*/ = {}) {
    return InputsDataDependency(entries);
  }
  ASCSIM_DROPPED(OpImplRegisterV2, InferShapeRange)
  ASCSIM_DROPPED(OpImplRegisterV2, InferOutDataTypeSameWithFirstInput)
  ASCSIM_DROPPED(OpImplRegisterV2, GenSimplifiedKey)
  ASCSIM_DROPPED_LIST(OpImplRegisterV2, OutputShapeDependOnCompute, std::int32_t)
  ASCSIM_DROPPED_LIST(OpImplRegisterV2, NullableOutputs, std::int32_t)

 private:
  ascsim::host::Functions* to_;
};

}  // namespace gert

#define ASCSIM_JOIN(name, number) name##number
#define ASCSIM_REGISTER(name, line, type) \
  [[maybe_unused]] static const auto ASCSIM_JOIN(name, line) = ::gert::OpImplRegisterV2(type)
#define IMPL_OP(Type) ASCSIM_REGISTER(ascsim_all##Type, __LINE__, #Type)
#define IMPL_OP_INFERSHAPE(Type) ASCSIM_REGISTER(ascsim_inference##Type, __LINE__, #Type)
#define IMPL_OP_OPTILING(Type) ASCSIM_REGISTER(ascsim_tiling##Type, __LINE__, #Type)
