#include "core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>

#include "core/types.h"

namespace fusedops::core {

std::string to_text(DType dtype) {
  if (element_size(dtype) == 0) return fmt::format("code {}", static_cast<int>(dtype));
  return std::string(facts_of(dtype).name);
}

void no_code_for(DType dtype) {
  throw std::logic_error(fmt::format("fusedops has no code for {} here", to_text(dtype)));
}

std::string to_text(const Dims& dims) {
  return fmt::format("[{}]", fmt::join(dims.begin(), dims.end(), ", "));
}

}  // namespace fusedops::core
