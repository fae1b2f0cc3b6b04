#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/call.h"
#include "core/workspace.h"
#include "fusedops/device.h"

namespace fusedops::npu {

/// Borrows from a context's workspace for one call, and refuses memory that the call has in use.
class Scratch {
 public:
  Scratch(const core::Call& call, Workspace* workspace) : call_(call), workspace_(workspace) {}

  Status allocate(std::uint64_t bytes, void*& memory) {
    if (bytes == 0) return {};
    const std::string_view op = call_.op->name;
    if (workspace_ == nullptr) {
      return core::refuse(op,
                          "this call needs {} bytes of scratch memory on the npu; expected a "
                          "Context with a workspace",
                          bytes);
    }
    memory = workspace_->allocate(bytes);
    if (memory == nullptr) {
      return {StatusCode::out_of_memory,
              fmt::format("{}: could not allocate {} bytes on the npu", op, bytes)};
    }
    const ConstTensorView lent = core::view_of_workspace(memory, bytes);
    for (std::size_t slot = 0; slot < call_.op->tensors.size(); ++slot) {
      if (!call_.tensors[slot]) continue;
      FUSEDOPS_TRY(core::check_apart(op, {"workspace", lent}, call_.argument(slot)));
    }
    for (const ConstTensorView& earlier : lent_) {
      FUSEDOPS_TRY(core::check_apart(op, {"workspace", lent}, {"what it lent before", earlier}));
    }
    lent_.push_back(lent);
    return {};
  }

 private:
  const core::Call& call_;
  Workspace* workspace_;
  std::vector<ConstTensorView> lent_;
};

}  // namespace fusedops::npu
