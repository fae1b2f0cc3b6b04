// OP_ADD prints the definition for `ascsim build`, as lines of words between tabs.
#pragma once

#include <cstdio>

#include "register/op_def.h"

namespace ascsim::host {

template <typename Number>
void print_numbers(const std::vector<Number>& numbers) {
  std::printf("\t");
  for (const Number number : numbers) std::printf("%d ", static_cast<int>(number));
}

inline void print_tensors(const ops::Tensors& all) {
  for (const ops::OpParamDef& tensor : all.tensors) {
    std::printf("%s\t%s\t%s\t%d", tensor.is_output ? "output" : "input", tensor.name.c_str(),
                tensor.follows.c_str(), tensor.any_type ? 1 : 0);
    print_numbers(tensor.types);
    print_numbers(tensor.formats);
    std::printf("\n");
  }
}

inline bool print_definition(const char* type, ops::OpDef&& definition) {
  for (const auto& [soc, config] : definition.AICore().configs) {
    std::printf("operator\t%s\t%s\n", type, soc.c_str());
    print_tensors(definition);
    print_tensors(config);
    for (const auto& [key, value] : config.settings) {
      std::printf("setting\t%s\t%s\n", key.c_str(), value.c_str());
    }
  }
  return true;
}

}  // namespace ascsim::host

#define OP_ADD(Type, ...)                          \
  [[maybe_unused]] static const bool added##Type = \
      ::ascsim::host::print_definition(#Type, Type(#Type))
