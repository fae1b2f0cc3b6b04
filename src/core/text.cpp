#include "core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace fusedops::core {

std::string to_text(const Dims& dims) {
  return fmt::format("[{}]", fmt::join(dims.begin(), dims.end(), ", "));
}

}  // namespace fusedops::core
