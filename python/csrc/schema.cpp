#include "schema.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "core/call.h"

namespace fusedops::python {
namespace {

std::string declare(const core::Option& option) {
  if (core::may_be_unset(option)) return fmt::format("float? {}=None", option.name);
  const auto in_python = [&]<class Type>(Type value) {
    if constexpr (std::is_same_v<Type, bool>) {
      return fmt::format("bool {}={}", option.name, value ? "True" : "False");
    } else if constexpr (std::is_floating_point_v<Type>) {
      return fmt::format("float {}={:#}", option.name, value);
    } else if (option.choices.size() != 0) {
      return fmt::format("str {}='{}'", option.name, option.choices[value]);
    } else {
      return fmt::format("int {}={}", option.name, value);
    }
  };
  return std::visit(in_python, option.fallback);
}

}  // namespace

std::string schema_of(const core::Operator& op, bool has_out) {
  std::vector<std::string> arguments;
  std::vector<std::string> keywords;
  std::vector<std::string> outs;
  std::vector<std::string_view> results;
  for (char alias = 'a'; const core::Parameter& tensor : op.tensors) {
    if (!is_given(tensor, has_out)) {
      results.emplace_back("Tensor");
      continue;
    }
    const std::string type = tensor.is_written() ? fmt::format("Tensor({}!)", alias++) : "Tensor";
    (tensor.is_read() ? arguments : outs)
        .push_back(tensor.is_required() ? fmt::format("{} {}", type, tensor.name)
                                        : fmt::format("{}? {}=None", type, tensor.name));
  }
  for (const core::Option& option : op.options) {
    (option.is_keyword_only ? keywords : arguments).push_back(declare(option));
  }
  keywords.insert(keywords.end(), outs.begin(), outs.end());
  return fmt::format("{}{}({}{}{}) -> ({})", op.name, has_out ? ".out" : "",
                     fmt::join(arguments, ", "), keywords.empty() ? "" : ", *, ",
                     fmt::join(keywords, ", "), fmt::join(results, ", "));
}

}  // namespace fusedops::python
