// An operator's definition.
#pragma once

#include <list>
#include <optional>

#include "ascsim_host/registry.h"

namespace ops {

enum Option : std::uint8_t { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType : std::uint8_t { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope : std::uint8_t { ALL, TILING };
enum class InitValueType : std::uint8_t { INIT_VALUE_UINT64_T };
enum class HcclServerType : std::uint8_t { AICPU, AICORE, CCU, MAX };
enum class FormatCheckOption : std::uint8_t { DEFAULT, STRICT };

// A list of types or formats has an entry for each combination that the operator takes.
struct OpParamDef {
  OpParamDef& ParamType(Option option) { return presence = option, *this; }
  OpParamDef& DataType(const std::vector<ge::DataType>& list) { return types = list, *this; }
  OpParamDef& Format(const std::vector<ge::Format>& list) { return formats = list, *this; }
  // Each entry of these goes with every combination of the other tensors'.
  OpParamDef& DataTypeList(const std::vector<ge::DataType>& list) {
    return any_type = true, DataType(list);
  }
  OpParamDef& FormatList(const std::vector<ge::Format>& list) { return Format(list); }
  OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL) {
    if (what == FollowType::ALL || what == FollowType::DTYPE) type_like = input;
    if (what == FollowType::ALL || what == FollowType::SHAPE) shape_like = input;
    return *this;
  }
  OpParamDef& ValueDepend(Option /*option*/, DependScope /*scope*/ = {}) {
    return is_read_by_host = true, *this;
  }
  OpParamDef& InitValue(std::uint64_t value) { return first_value = value, *this; }
  OpParamDef& AutoContiguous() { return is_made_dense = true, *this; }
  OpParamDef& IgnoreContiguous() { return is_made_dense = false, *this; }
  ASCSIM_DROPPED_LIST(OpParamDef, UnknownShapeFormat, ge::Format)
  ASCSIM_DROPPED_LIST(OpParamDef, DataTypeForBinQuery, ge::DataType)
  ASCSIM_DROPPED_LIST(OpParamDef, FormatForBinQuery, ge::Format)
  ASCSIM_DROPPED(OpParamDef, Scalar)
  ASCSIM_DROPPED(OpParamDef, ScalarList)
  ASCSIM_DROPPED(OpParamDef, To)
  ASCSIM_DROPPED(OpParamDef, Version)
  ASCSIM_DROPPED(OpParamDef, OutputShapeDependOnCompute)
  ASCSIM_DROPPED(OpParamDef, Comment)

  std::string name;
  bool is_output = false;
  Option presence = REQUIRED;
  std::vector<ge::DataType> types{};
  bool any_type = false;
  std::vector<ge::Format> formats{};
  std::string type_like{};
  std::string shape_like{};
  bool is_read_by_host = false;
  bool is_made_dense = false;
  std::optional<std::uint64_t> first_value{};  // Of every element, before the kernel starts.
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define ASCSIM_KIND(Name, ...)                      \
  OpAttrDef& Name() { return kind = #Name, *this; } \
  OpAttrDef& Name(const __VA_ARGS__& given) { return value = given, Name(); }
// NOLINTEND(bugprone-macro-parentheses)

struct OpAttrDef {
  OpAttrDef& AttrType(Option option) { return presence = option, *this; }
  ASCSIM_KIND(Bool, bool)
  ASCSIM_KIND(Int, std::int64_t)
  ASCSIM_KIND(Float, float)
  ASCSIM_KIND(String, std::string)
  ASCSIM_KIND(ListBool, std::vector<bool>)
  ASCSIM_KIND(ListInt, std::vector<std::int64_t>)
  ASCSIM_KIND(ListFloat, std::vector<float>)
  ASCSIM_KIND(ListListInt, std::vector<std::vector<std::int64_t>>)
  ASCSIM_DROPPED(OpAttrDef, Version)
  ASCSIM_DROPPED(OpAttrDef, Comment)

  std::string name;
  Option presence = REQUIRED;
  std::string kind{};  // The call that gave it its type.
  std::optional<std::variant<bool, std::int64_t, float, std::string, std::vector<bool>,
                             std::vector<std::int64_t>, std::vector<float>,
                             std::vector<std::vector<std::int64_t>>>>
      value{};
};
#undef ASCSIM_KIND

// Of an operator, or those that one chip's configuration describes anew.
struct Tensors {
  OpParamDef& Input(const char* name) { return named(name, false); }
  OpParamDef& Output(const char* name) { return named(name, true); }

  std::list<OpParamDef> tensors;

 private:
  OpParamDef& named(const char* name, bool is_output) {
    for (OpParamDef& tensor : tensors) {
      if (tensor.name == name && tensor.is_output == is_output) return tensor;
    }
    return tensors.emplace_back(OpParamDef{name, is_output});
  }
};

struct OpAICoreConfig : Tensors {
  OpAICoreConfig() = default;
  explicit OpAICoreConfig(const char* /*soc*/) {}

  OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value) {
    return settings[key] = value, *this;
  }
  ASCSIM_DROPPED(OpAICoreConfig, DynamicCompileStaticFlag)
  ASCSIM_DROPPED(OpAICoreConfig, DynamicFormatFlag)
  ASCSIM_DROPPED(OpAICoreConfig, DynamicRankSupportFlag)
  ASCSIM_DROPPED(OpAICoreConfig, DynamicShapeSupportFlag)
  ASCSIM_DROPPED(OpAICoreConfig, NeedCheckSupportFlag)
  ASCSIM_DROPPED(OpAICoreConfig, PrecisionReduceFlag)

  std::map<std::string, std::string> settings;
};

struct OpAICoreDef {
  OpAICoreDef& AddConfig(const char* soc, const OpAICoreConfig& config = {}) {
    return configs[soc] = config, *this;
  }
  OpAICoreDef& SetTiling(ascsim::host::Callback<gert::TilingContext> function) {
    return registered.Tiling(function), *this;
  }
  ASCSIM_DROPPED(OpAICoreDef, SetCheckSupport)
  ASCSIM_DROPPED(OpAICoreDef, SetOpSelectFormat)
  ASCSIM_DROPPED(OpAICoreDef, LaunchWithZeroEleOutputTensors)

  gert::OpImplRegisterV2 registered;
  std::map<std::string, OpAICoreConfig> configs{};
};

struct OpMC2Def {
  OpMC2Def& HcclGroup(const char* /*attribute*/) { return *this; }
  ASCSIM_DROPPED_LIST(OpMC2Def, HcclGroup, const char*)
  ASCSIM_DROPPED(OpMC2Def, HcclServerType)
};

class OpDef : public Tensors {
 public:
  explicit OpDef(const char* type) : core_{gert::OpImplRegisterV2(type)} {}

  OpAttrDef& Attr(const char* name) {
    for (OpAttrDef& attribute : attributes) {
      if (attribute.name == name) return attribute;
    }
    return attributes.emplace_back(OpAttrDef{name});
  }
  OpAICoreDef& AICore() { return core_; }
  OpMC2Def& MC2() { return communication_; }
  OpDef& SetInferShape(ascsim::host::Callback<gert::InferShapeContext> function) {
    return core_.registered.InferShape(function), *this;
  }
  OpDef& SetInferDataType(ascsim::host::Callback<gert::InferDataTypeContext> function) {
    return core_.registered.InferDataType(function), *this;
  }
  ASCSIM_DROPPED(OpDef, SetInferShapeRange)
  ASCSIM_DROPPED(OpDef, FormatMatchMode)
  ASCSIM_DROPPED(OpDef, EnableFallBack)
  ASCSIM_DROPPED(OpDef, Comment)

  std::list<OpAttrDef> attributes;

 private:
  OpAICoreDef core_;
  OpMC2Def communication_;
};

}  // namespace ops

namespace ascsim::host {

// By the operator's type. A definition is made only when it is asked for, as it may use the
// constants of other files.
inline std::map<std::string, ops::OpDef (*)(const char*)>& definitions() {
  static std::map<std::string, ops::OpDef (*)(const char*)> all;
  return all;
}

template <typename Type>
bool add_definition(const char* name) noexcept {
  definitions()[name] = [](const char* type) -> ops::OpDef { return Type(type); };
  return true;
}

// How the runner finds all this in the library that it has loaded.
struct Registries {
  std::map<std::string, ops::OpDef (*)(const char*)>* definitions;
  std::map<std::string, Functions>* functions;
  fe::PlatFormInfos* chip;
};
extern "C" [[gnu::used, gnu::visibility("default")]] inline void ascsim_registries(
    Registries* registries) {
  *registries = {&definitions(), &functions(), &chip};
}

}  // namespace ascsim::host

#define OP_ADD(Type, ...)                                 \
  [[maybe_unused]] static const bool ascsim_added##Type = \
      ::ascsim::host::add_definition<Type>(#Type)
