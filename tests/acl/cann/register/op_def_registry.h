#pragma once

// Stands in for CANN's header of this name, and records what op_defs.cpp says.

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <variant>
#include <vector>

// NOLINTBEGIN(readability-convert-member-functions-to-static)

namespace ge {
enum DataType : std::uint8_t { DT_FLOAT = 0, DT_FLOAT16 = 1, DT_BF16 = 27 };
enum Format : std::uint8_t { FORMAT_ND = 2 };
}  // namespace ge

namespace ops {

enum Option : std::uint8_t { OPTIONAL, REQUIRED };

struct OpParamDef {
  OpParamDef& ParamType(Option given) { return need = given, *this; }
  OpParamDef& DataType(const std::vector<ge::DataType>& given) { return types = given, *this; }
  OpParamDef& Format(const std::vector<ge::Format>& /*formats*/) { return *this; }
  OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>& /*formats*/) { return *this; }
  OpParamDef& AutoContiguous() { return packs = true, *this; }
  OpParamDef& IgnoreContiguous() { return *this; }

  std::string name;
  bool is_input;
  Option need = REQUIRED;
  std::vector<ge::DataType> types{};
  bool packs = false;
};

struct OpAttrDef {
  OpAttrDef& AttrType(Option /*need*/) { return *this; }
  void Bool(bool given) { value = given; }
  void Int(std::int64_t given) { value = given; }
  void Float(float given) { value = given; }

  std::string name;
  std::variant<bool, std::int64_t, float, double> value{};
};

struct OpAICoreConfig {
  OpAICoreConfig& DynamicCompileStaticFlag(bool /*on*/) { return *this; }
  OpAICoreConfig& DynamicFormatFlag(bool /*on*/) { return *this; }
  OpAICoreConfig& DynamicRankSupportFlag(bool /*on*/) { return *this; }
  OpAICoreConfig& DynamicShapeSupportFlag(bool /*on*/) { return *this; }
  OpAICoreConfig& NeedCheckSupportFlag(bool /*on*/) { return *this; }
  OpAICoreConfig& PrecisionReduceFlag(bool /*on*/) { return *this; }
  void ExtendCfgInfo(const char* /*key*/, const char* value) { kernel = value; }

  std::string kernel;
};

struct OpDef {
  explicit OpDef(const char* /*type*/) {}
  OpParamDef& Input(const char* name) { return tensors.emplace_back(OpParamDef{name, true}); }
  OpParamDef& Output(const char* name) { return tensors.emplace_back(OpParamDef{name, false}); }
  OpAttrDef& Attr(const char* name) { return attributes.emplace_back(OpAttrDef{name}); }
  OpDef& AICore() { return *this; }
  void AddConfig(const char* /*chip*/, const OpAICoreConfig& config) { kernel = config.kernel; }

  std::deque<OpParamDef> tensors;
  std::deque<OpAttrDef> attributes;
  std::string kernel;
};

// NOLINTEND(readability-convert-member-functions-to-static)

inline std::map<std::string, OpDef (*)()>& definitions() {
  static std::map<std::string, OpDef (*)()> all;
  return all;
}

template <class Type>
bool add_definition(const char* type) noexcept {
  return definitions().emplace(type, [] { return OpDef(Type("")); }).second;  // NOLINT(*-slicing)
}

}  // namespace ops

#define OP_ADD(Type) const bool is_added_##Type = add_definition<Type>(#Type)
