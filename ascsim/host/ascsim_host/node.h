// One call of an operator: its tensors and attributes.
#pragma once

#include "ascsim_host/attributes.h"
#include "ascsim_host/tensors.h"

namespace gert {

// Where the tensors of one entry of the definition are. One that was left out has none.
struct AnchorInstanceInfo {
  [[nodiscard]] std::size_t GetInstanceStart() const { return start; }
  [[nodiscard]] std::size_t GetInstanceNum() const { return count; }

  std::size_t start;
  std::size_t count;
};

}  // namespace gert

namespace ascsim::host {

// The inputs, or the outputs. An `index` counts the tensors that are there, and an `entry` those of
// the definition.
struct Side {
  [[nodiscard]] const gert::Tensor* at(std::size_t index) const {
    return index < tensors.size() ? &tensors[index] : nullptr;
  }
  [[nodiscard]] const gert::AnchorInstanceInfo* place_of(std::size_t entry) const {
    return entry < entries.size() ? &entries[entry] : nullptr;
  }
  [[nodiscard]] const gert::Tensor* of(std::size_t entry, std::size_t member = 0) const {
    const gert::AnchorInstanceInfo* const place = place_of(entry);
    return place != nullptr && member < place->count ? at(place->start + member) : nullptr;
  }

  std::vector<gert::Tensor> tensors;
  std::vector<gert::AnchorInstanceInfo> entries;
};

}  // namespace ascsim::host

namespace gert {

struct ComputeNodeInfo {
  [[nodiscard]] const char* GetNodeType() const { return type.c_str(); }
  [[nodiscard]] const char* GetNodeName() const { return type.c_str(); }
  [[nodiscard]] const RuntimeAttrs* GetAttrs() const { return &attributes; }
  [[nodiscard]] std::size_t GetIrInputsNum() const { return inputs.entries.size(); }
  [[nodiscard]] std::size_t GetIrOutputsNum() const { return outputs.entries.size(); }
  [[nodiscard]] std::size_t GetInputsNum() const { return inputs.tensors.size(); }
  [[nodiscard]] std::size_t GetOutputsNum() const { return outputs.tensors.size(); }
  [[nodiscard]] auto GetInputInstanceInfo(std::size_t entry) const {
    return inputs.place_of(entry);
  }
  [[nodiscard]] auto GetOutputInstanceInfo(std::size_t entry) const {
    return outputs.place_of(entry);
  }
  [[nodiscard]] const CompileTimeTensorDesc* GetInputTdInfo(std::size_t index) const {
    return inputs.at(index);
  }
  [[nodiscard]] const CompileTimeTensorDesc* GetOutputTdInfo(std::size_t index) const {
    return outputs.at(index);
  }

  std::string type;
  ascsim::host::Side inputs;
  ascsim::host::Side outputs;
  RuntimeAttrs attributes;
};

}  // namespace gert
