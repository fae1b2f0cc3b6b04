#include <iomanip>
#include <sstream>

#include "runner.h"

namespace ascsim::runner {
namespace {

const char* name_of(ops::Option presence) {
  if (presence == ops::DYNAMIC) return "list";
  return presence == ops::REQUIRED ? "required" : "optional";
}

Json json_of(const ops::OpParamDef& tensor) {
  return {{"name", tensor.name},
          {"is_output", tensor.is_output},
          {"presence", name_of(tensor.presence)},
          {"type_like", tensor.type_like},
          {"shape_like", tensor.shape_like},
          {"any_type", tensor.any_type},
          {"types", tensor.types},
          {"formats", tensor.formats},
          {"is_read_by_host", tensor.is_read_by_host},
          {"first_value", tensor.first_value ? Json(*tensor.first_value) : Json()}};
}

// JSON has no infinity, so a float goes as text.
Json json_of(const ops::OpAttrDef& attribute) {
  const auto convert = []<typename T>(const T& value) -> Json {
    if constexpr (std::is_same_v<T, float>) {
      return (std::ostringstream() << std::setprecision(9) << value).str();
    } else {
      return value;
    }
  };
  return {{"name", attribute.name},
          {"kind", attribute.kind},
          {"default", attribute.value ? std::visit(convert, *attribute.value) : Json()}};
}

template <typename T>
Json json_of(const std::list<T>& list) {
  Json array = Json::array();
  for (const T& element : list) array.push_back(json_of(element));
  return array;
}

}  // namespace

Json describe(const Json& request) {
  Json operators = Json::object();
  for (const auto& [type, define] : *load_host_code(request.at("library")).definitions) {
    ops::OpDef definition = define(type.c_str());
    Json chips = Json::object();
    for (const auto& [soc, config] : definition.AICore().configs) {
      chips[soc] = {{"tensors", json_of(config.tensors)}, {"settings", config.settings}};
    }
    operators[type] = {{"tensors", json_of(definition.tensors)},
                       {"attributes", json_of(definition.attributes)},
                       {"chips", chips}};
  }
  return {{"operators", operators}};
}

}  // namespace ascsim::runner
