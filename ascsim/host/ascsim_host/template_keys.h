// The tiling key of a kernel that is a template, from the arguments of the instance.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "ascsim/ascendc/template_numbers.h"
#include "ascsim_host/types.h"

namespace ascsim::host {

struct TemplateParameter {
  const char* name;
  int bits;
  std::vector<std::uint64_t> values{};  // If it has these, the key holds an index into them.
};

inline TemplateParameter number_parameter(const char* name, int bits, int form,
                                          const std::vector<std::uint64_t>& given) {
  if (form == ASCENDC_TPL_UI_LIST) return {name, bits, given};
  TemplateParameter parameter{name, bits};
  const std::size_t listed = 1 + 2 * given.at(0);  // After the count of ranges, and their ends.
  for (std::size_t i = 1; i < listed; i += 2) {
    for (std::uint64_t value = given.at(i); value <= given.at(i + 1); ++value) {
      parameter.values.push_back(value);
    }
  }
  for (std::size_t i = listed; i < given.size(); ++i) parameter.values.push_back(given[i]);
  return parameter;
}

// A number, a truth value or an enumerator.
struct TemplateArgument {
  template <typename T>
  TemplateArgument(T given) : value(static_cast<std::uint64_t>(given)) {}
  std::uint64_t value;
};

inline std::uint64_t template_key(const std::vector<TemplateParameter>& parameters,
                                  const std::vector<TemplateArgument>& given) {
  std::uint64_t key = 0;
  for (std::size_t i = std::min(given.size(), parameters.size()); i-- > 0;) {
    const auto& [name, bits, values] = parameters[i];
    const auto found = std::find(values.begin(), values.end(), given[i].value);
    if (!values.empty() && found == values.end()) {
      throw std::logic_error("ASCENDC_TPL_UINT_DECL does not list " +
                             std::to_string(given[i].value) + " for " + name);
    }
    key = key << bits | (values.empty() ? given[i].value : found - values.begin());
  }
  return key;
}

}  // namespace ascsim::host

// clang-format off
enum : std::uint8_t {
  C_DT_FLOAT = ge::DT_FLOAT, C_DT_FLOAT16 = ge::DT_FLOAT16, C_DT_BF16 = ge::DT_BF16,
  C_DT_INT8 = ge::DT_INT8, C_DT_INT16 = ge::DT_INT16, C_DT_INT32 = ge::DT_INT32,
  C_DT_INT64 = ge::DT_INT64, C_DT_UINT8 = ge::DT_UINT8, C_DT_BOOL = ge::DT_BOOL,
};
// clang-format on

#define ASCENDC_TPL_UINT_DECL(name, bits, form, ...) \
  ::ascsim::host::number_parameter(#name, bits, form, {__VA_ARGS__})
#define ASCENDC_TPL_BOOL_DECL(name, ...) ::ascsim::host::TemplateParameter{#name, 1}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) ::ascsim::host::TemplateParameter{#name, 8}
#define ASCENDC_TPL_DATATYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_ARGS_DECL(Operator, ...)                                              \
  static const std::vector<::ascsim::host::TemplateParameter> ascsim_template_parameters{ \
      __VA_ARGS__};
#define ASCENDC_TPL_SEL(...)
#define GET_TPL_TILING_KEY(...) \
  ::ascsim::host::template_key(ascsim_template_parameters, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
