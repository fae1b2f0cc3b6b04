// An operator's definition, as far as it decides how the kernel is built. The other settings are
// for CANN's graph compiler, and are taken and dropped.
#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "graph/types.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define ASCSIM_DROPPED(Class, Setting)           \
  template <typename... Args>                    \
  Class& Setting(const Args&... /*arguments*/) { \
    return *this;                                \
  }
#define ASCSIM_DROPPED_LIST(Class, Setting, Element) \
  Class& Setting(const std::vector<Element>& /*values*/ = {}) { return *this; }
// NOLINTEND(bugprone-macro-parentheses)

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
    if (what == FollowType::ALL || what == FollowType::DTYPE) follows = input;
    return *this;
  }
  ASCSIM_DROPPED_LIST(OpParamDef, UnknownShapeFormat, ge::Format)
  ASCSIM_DROPPED_LIST(OpParamDef, DataTypeForBinQuery, ge::DataType)
  ASCSIM_DROPPED_LIST(OpParamDef, FormatForBinQuery, ge::Format)
  ASCSIM_DROPPED(OpParamDef, AutoContiguous)
  ASCSIM_DROPPED(OpParamDef, IgnoreContiguous)
  ASCSIM_DROPPED(OpParamDef, ValueDepend)
  ASCSIM_DROPPED(OpParamDef, Scalar)
  ASCSIM_DROPPED(OpParamDef, ScalarList)
  ASCSIM_DROPPED(OpParamDef, To)
  ASCSIM_DROPPED(OpParamDef, Version)
  ASCSIM_DROPPED(OpParamDef, InitValue)
  ASCSIM_DROPPED(OpParamDef, OutputShapeDependOnCompute)
  ASCSIM_DROPPED(OpParamDef, Comment)

  std::string name;
  bool is_output = false;
  Option presence = REQUIRED;
  std::vector<ge::DataType> types{};
  bool any_type = false;
  std::vector<ge::Format> formats{};
  std::string follows{};
};

struct OpAttrDef {
  ASCSIM_DROPPED(OpAttrDef, AttrType)
  ASCSIM_DROPPED(OpAttrDef, Bool)
  ASCSIM_DROPPED(OpAttrDef, Int)
  ASCSIM_DROPPED(OpAttrDef, Float)
  ASCSIM_DROPPED(OpAttrDef, String)
  ASCSIM_DROPPED(OpAttrDef, Version)
  ASCSIM_DROPPED(OpAttrDef, Comment)
  ASCSIM_DROPPED_LIST(OpAttrDef, ListBool, bool)
  ASCSIM_DROPPED_LIST(OpAttrDef, ListInt, std::int64_t)
  ASCSIM_DROPPED_LIST(OpAttrDef, ListFloat, float)
  ASCSIM_DROPPED_LIST(OpAttrDef, ListListInt, std::vector<std::int64_t>)
};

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
  ASCSIM_DROPPED(OpAICoreDef, SetTiling)
  ASCSIM_DROPPED(OpAICoreDef, SetCheckSupport)
  ASCSIM_DROPPED(OpAICoreDef, SetOpSelectFormat)
  ASCSIM_DROPPED(OpAICoreDef, LaunchWithZeroEleOutputTensors)

  std::map<std::string, OpAICoreConfig> configs;
};

struct OpMC2Def {
  OpMC2Def& HcclGroup(const char* /*attribute*/) { return *this; }
  ASCSIM_DROPPED_LIST(OpMC2Def, HcclGroup, const char*)
  ASCSIM_DROPPED(OpMC2Def, HcclServerType)
};

class OpDef : public Tensors {
 public:
  explicit OpDef(const char* /*type*/) {}

  OpAttrDef& Attr(const char* /*name*/) { return attribute_; }
  OpAICoreDef& AICore() { return core_; }
  OpMC2Def& MC2() { return communication_; }
  ASCSIM_DROPPED(OpDef, SetInferShape)
  ASCSIM_DROPPED(OpDef, SetInferShapeRange)
  ASCSIM_DROPPED(OpDef, SetInferDataType)
  ASCSIM_DROPPED(OpDef, FormatMatchMode)
  ASCSIM_DROPPED(OpDef, EnableFallBack)
  ASCSIM_DROPPED(OpDef, Comment)

 private:
  OpAttrDef attribute_;
  OpAICoreDef core_;
  OpMC2Def communication_;
};

}  // namespace ops

#undef ASCSIM_DROPPED
#undef ASCSIM_DROPPED_LIST
