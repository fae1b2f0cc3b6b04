#pragma once

#include <CLI/CLI.hpp>
#include <map>
#include <string>
#include <vector>

#include "harness/case.h"

namespace fusedops::cli {

/// The arguments of `run` that describe a case. Each operator's come from its description.
class CaseArguments {
 public:
  void add_to(CLI::App& app);

  /// After parsing. Throws `std::invalid_argument` for an option of another operator.
  [[nodiscard]] harness::Case description() const;

 private:
  /// An option that changes the case of one operator. Operators may share its spelling.
  struct Setting {
    const core::Operator* op;
    const CLI::Option* option;
    std::function<void(harness::Case&)> apply;
  };

  CLI::Option* add(CLI::App& app, const core::Operator& op, const std::string& name, bool is_flag,
                   const std::string& help);
  void add_tensor(CLI::App& app, const core::Operator& op, std::size_t slot);
  void add_option(CLI::App& app, const core::Operator& op, std::size_t index);

  const core::Operator* op_ = nullptr;
  DType dtype_ = DType::bfloat16;
  std::vector<std::int64_t> shape_, other_shape_;
  std::vector<Setting> settings_;
};

}  // namespace fusedops::cli
