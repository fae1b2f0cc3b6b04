#pragma once

// Arguments as people type them.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace fusedops::cli {

/// Without case, `_`, `-` or a leading `torch.`, so that `SiluMul` is `silu_mul`.
std::string plain_name(const std::string& text);

/// Reads `2048x17408`, `2048X17408`, `2048*17408`, `2048,17408`, `(2048, 17408)` or `scalar`.
std::optional<std::vector<std::int64_t>> read_shape(const std::string& text);

}  // namespace fusedops::cli
