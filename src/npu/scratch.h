#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "core/checks.h"
#include "core/workspace.h"
#include "fusedops/device.h"

namespace fusedops::npu {

/// Borrows from a context's workspace for one call, and refuses memory that the call has in use.
class Scratch {
 public:
  using Named = std::pair<std::string_view, std::optional<ConstTensorView>>;

  Scratch(std::string_view op, Workspace* workspace, std::vector<Named> tensors)
      : op_(op), workspace_(workspace), in_use_(std::move(tensors)) {}

  Status allocate(std::uint64_t bytes, void*& memory) {
    if (bytes == 0) return {};
    if (workspace_ == nullptr) {
      return core::refuse(op_,
                          "this call needs {} bytes of scratch memory on the npu; expected a "
                          "Context with a workspace",
                          bytes);
    }
    memory = workspace_->allocate(bytes);
    if (memory == nullptr) {
      return {StatusCode::out_of_memory,
              fmt::format("{}: could not allocate {} bytes on the npu", op_, bytes)};
    }
    const ConstTensorView lent = core::view_of_workspace(memory, bytes);
    for (const auto& [name, view] : in_use_) {
      if (view) FUSEDOPS_TRY(core::check_apart(op_, {"workspace", lent}, {name, *view}));
    }
    in_use_.emplace_back("what it lent before", lent);
    return {};
  }

 private:
  std::string_view op_;
  Workspace* workspace_;
  std::vector<Named> in_use_;
};

}  // namespace fusedops::npu
