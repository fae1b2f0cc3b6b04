// What CANN passes to an operator's shape inference and tiling.
#pragma once

#include <cstring>

#include "ascsim_host/node.h"
#include "ascsim_host/platform.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
// The four ways to name an input. `convert` takes its Tensor, which may be null.
#define ASCSIM_INPUTS(Result, What, convert)                                                \
  [[nodiscard]] Result GetInput##What(std::size_t index) const {                            \
    return convert(node_->inputs.at(index));                                                \
  }                                                                                         \
  [[nodiscard]] Result GetRequiredInput##What(std::size_t entry) const {                    \
    return convert(node_->inputs.of(entry));                                                \
  }                                                                                         \
  [[nodiscard]] Result GetOptionalInput##What(std::size_t entry) const {                    \
    return convert(node_->inputs.of(entry));                                                \
  }                                                                                         \
  [[nodiscard]] Result GetDynamicInput##What(std::size_t entry, std::size_t member) const { \
    return convert(node_->inputs.of(entry, member));                                        \
  }
#define ASCSIM_SETTING(Type, Name, member)                                            \
  ge::graphStatus Set##Name(Type value) { return member = value, ge::GRAPH_SUCCESS; } \
  [[nodiscard]] Type Get##Name() const { return member; }
// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(readability-convert-member-functions-to-static): as in CANN.
namespace gert {

class ExtendedKernelContext {
 public:
  explicit ExtendedKernelContext(ComputeNodeInfo& node) : node_(&node) {}

  [[nodiscard]] const ComputeNodeInfo* GetComputeNodeInfo() const { return node_; }
  [[nodiscard]] const char* GetNodeType() const { return node_->GetNodeType(); }
  [[nodiscard]] const char* GetNodeName() const { return node_->GetNodeName(); }
  [[nodiscard]] const RuntimeAttrs* GetAttrs() const { return node_->GetAttrs(); }
  [[nodiscard]] std::size_t GetComputeNodeInputNum() const { return node_->GetInputsNum(); }
  [[nodiscard]] std::size_t GetComputeNodeOutputNum() const { return node_->GetOutputsNum(); }
  [[nodiscard]] auto GetIrInputInstanceInfo(std::size_t entry) const {
    return node_->inputs.place_of(entry);
  }
  [[nodiscard]] auto GetIrOutputInstanceInfo(std::size_t entry) const {
    return node_->outputs.place_of(entry);
  }
  [[nodiscard]] auto GetOutputDesc(std::size_t index) const {
    return node_->GetOutputTdInfo(index);
  }
  ASCSIM_INPUTS(const CompileTimeTensorDesc*, Desc, )
  ASCSIM_INPUTS(const Tensor*, Tensor, )

 protected:
  static const StorageShape* shapes_of(const Tensor* tensor) {
    return tensor != nullptr ? &tensor->shape : nullptr;
  }
  static const Shape* shape_of(const Tensor* tensor) {
    return tensor != nullptr ? &tensor->GetOriginShape() : nullptr;
  }
  static ge::DataType type_of(const Tensor* tensor) {
    return tensor != nullptr ? tensor->type : ge::DT_UNDEFINED;
  }
  template <typename T>
  static const T* none(const Tensor* /*tensor*/) {
    return nullptr;
  }

  ComputeNodeInfo* node_;
};

struct InferShapeContext : ExtendedKernelContext {
  using ExtendedKernelContext::ExtendedKernelContext;

  ASCSIM_INPUTS(const Shape*, Shape, shape_of)
  Shape* GetOutputShape(std::size_t index) {
    std::vector<Tensor>& outputs = node_->outputs.tensors;
    return index < outputs.size() ? &outputs[index].shape.MutableOriginShape() : nullptr;
  }
};

struct InferDataTypeContext : ExtendedKernelContext {
  using ExtendedKernelContext::ExtendedKernelContext;

  ASCSIM_INPUTS(ge::DataType, DataType, type_of)
  [[nodiscard]] ge::DataType GetOutputDataType(std::size_t index) const {
    return type_of(node_->outputs.at(index));
  }
  ge::graphStatus SetOutputDataType(std::size_t index, ge::DataType type) {
    if (index >= node_->outputs.tensors.size()) return ge::GRAPH_FAILED;
    return node_->outputs.tensors[index].type = type, ge::GRAPH_SUCCESS;
  }
};

// For graphs whose shapes are not known yet, so it is never passed.
struct InferShapeRangeContext : ExtendedKernelContext {
  ASCSIM_INPUTS(const Range<Shape>*, ShapeRange, none<Range<Shape>>)
  ASCSIM_INPUTS(const Range<Tensor>*, TensorRange, none<Range<Tensor>>)
  Range<Shape>* GetOutputShapeRange(std::size_t /*index*/) { return nullptr; }
};

struct TilingParseContext : ExtendedKernelContext {
  using ExtendedKernelContext::ExtendedKernelContext;

  [[nodiscard]] fe::PlatFormInfos* GetPlatformInfo() const { return &ascsim::host::chip; }
  [[nodiscard]] const char* GetCompiledJson() const { return "{}"; }
  template <typename T>
  T* GetCompiledInfo() {
    return static_cast<T*>(compile_info.get());
  }

  std::shared_ptr<void> compile_info;
};

class TilingData {
 public:
  [[nodiscard]] std::size_t GetCapacity() const { return bytes_.size(); }
  [[nodiscard]] std::size_t GetDataSize() const { return size_; }
  void SetDataSize(std::size_t size) { size_ = size; }
  [[nodiscard]] void* GetData() { return bytes_.data(); }
  [[nodiscard]] const void* GetData() const { return bytes_.data(); }

  template <typename T>
  ge::graphStatus Append(const T* values, std::size_t count) {
    if (size_ + count * sizeof(T) > GetCapacity()) return ge::GRAPH_FAILED;
    std::memcpy(&bytes_[size_], values, count * sizeof(T));
    return size_ += count * sizeof(T), ge::GRAPH_SUCCESS;
  }
  template <typename T>
  ge::graphStatus Append(const T& value) {
    return Append(&value, 1);
  }

 private:
  std::vector<std::uint8_t> bytes_ = std::vector<std::uint8_t>(1 << 16);
  std::size_t size_ = 0;
};

// Every tensor is dense.
struct TilingContext : ExtendedKernelContext {
  using ExtendedKernelContext::ExtendedKernelContext;

  ASCSIM_INPUTS(const StorageShape*, Shape, shapes_of)
  ASCSIM_INPUTS(const Stride*, Stride, none<Stride>)
  [[nodiscard]] const StorageShape* GetOutputShape(std::size_t index) const {
    return shapes_of(node_->outputs.at(index));
  }
  [[nodiscard]] const Stride* GetOutputStride(std::size_t /*index*/) const { return nullptr; }
  [[nodiscard]] std::int64_t GetInputOffset(std::size_t /*index*/) const { return 0; }
  [[nodiscard]] bool InputIsView(std::size_t /*index*/) const { return false; }
  [[nodiscard]] bool OptionalInputIsView(std::size_t /*entry*/) const { return false; }
  [[nodiscard]] bool OutputIsView(std::size_t /*index*/) const { return false; }

  [[nodiscard]] fe::PlatFormInfos* GetPlatformInfo() const { return &ascsim::host::chip; }
  [[nodiscard]] std::int32_t GetDeterministic() const { return 0; }
  [[nodiscard]] std::int32_t GetDeterministicLevel() const { return 0; }
  template <typename T = void>
  [[nodiscard]] const T* GetCompileInfo() const {
    return static_cast<const T*>(compile_info.get());
  }

  ASCSIM_SETTING(std::uint64_t, TilingKey, key)
  ASCSIM_SETTING(std::uint32_t, BlockDim, blocks)
  ASCSIM_SETTING(std::uint32_t, SimdNumBlocks, blocks)
  ASCSIM_SETTING(std::uint32_t, ScheduleMode, schedule_mode)
  ASCSIM_SETTING(std::uint32_t, LocalMemorySize, ub_bytes)
  ASCSIM_SETTING(std::uint32_t, DynUBufSize, ub_bytes)
  ge::graphStatus SetNeedAtomic(bool needed) { return clears_outputs = needed, ge::GRAPH_SUCCESS; }

  TilingData* GetRawTilingData() { return &data; }
  template <typename T>
  T* GetTilingData() {
    if (sizeof(T) > data.GetCapacity()) return nullptr;
    data.SetDataSize(sizeof(T));
    return static_cast<T*>(data.GetData());
  }
  std::size_t* GetWorkspaceSizes(std::size_t count) {
    if (count > workspaces.size()) return nullptr;
    return workspace_count = count, workspaces.data();
  }
  [[nodiscard]] std::size_t GetWorkspaceNum() const { return workspace_count; }

  std::shared_ptr<void> compile_info;
  std::uint64_t key = 0;
  std::uint32_t blocks = 0;
  std::uint32_t schedule_mode = 0;
  std::uint32_t ub_bytes = 0;
  bool clears_outputs = false;
  TilingData data;
  std::array<std::size_t, 16> workspaces{};
  std::size_t workspace_count = 0;
};

}  // namespace gert
// NOLINTEND(readability-convert-member-functions-to-static)

#undef ASCSIM_INPUTS
#undef ASCSIM_SETTING
