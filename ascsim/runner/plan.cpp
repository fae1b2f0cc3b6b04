#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <span>

#include "runner.h"

namespace ascsim::runner {
namespace {

// The values of any other input are on the device, where the host faults if it reads them.
const void* map_values(const std::string& path, std::size_t bytes, bool is_readable) {
  const int file = open(path.c_str(), O_RDONLY);
  const void* const data =
      mmap(nullptr, bytes, is_readable ? PROT_READ : PROT_NONE, MAP_PRIVATE, file, 0);
  close(file);
  return data != MAP_FAILED ? data : nullptr;
}

void set_shape(gert::Tensor& tensor, const Json& extents) {
  gert::Shape shape;
  for (const std::int64_t extent : extents) shape.AppendDim(extent);
  tensor.shape = {shape, shape};
}

host::Side side_of(const Json& entries, const std::set<std::size_t>& read) {
  host::Side side;
  for (const Json& entry : entries) {
    const bool is_readable =
        entry.at("is_read_by_host") == true || read.contains(side.entries.size());
    side.entries.push_back({side.tensors.size(), entry.at("tensors").size()});
    for (const Json& given : entry.at("tensors")) {
      gert::Tensor& tensor = side.tensors.emplace_back();
      tensor.type = entry.at("type");
      tensor.format = entry.at("format");
      set_shape(tensor, given.value("shape", Json::array()));
      if (given.contains("file")) {
        tensor.data = map_values(given["file"], tensor.GetSize(), is_readable);
      }
    }
  }
  return side;
}

// A number comes as its bits, and a list as its bytes with their count.
void add_attribute(gert::RuntimeAttrs& attributes, const Json& value) {
  const auto list_of = [](const Json& list) {
    const auto elements = list.at("elements").get<std::vector<std::uint64_t>>();
    if (list.at("width") == 1) {
      return gert::ContinuousVector(std::vector<std::uint8_t>(elements.begin(), elements.end()));
    }
    if (list.at("width") == 4) {
      return gert::ContinuousVector(std::vector<std::uint32_t>(elements.begin(), elements.end()));
    }
    return gert::ContinuousVector(elements);
  };
  if (value.is_number()) {
    attributes.values.emplace_back(value.get<std::uint64_t>());
  } else if (value.is_string()) {
    attributes.values.emplace_back(value.get<std::string>());
  } else if (value.is_object()) {
    attributes.values.emplace_back(list_of(value));
  } else {
    gert::ContinuousVectorVector lists;
    for (const Json& list : value) lists.lists.push_back(list_of(list));
    attributes.values.emplace_back(lists);
  }
}

// Gives an output the shape that the request has for it, and otherwise the one that is inferred.
bool shape_outputs(gert::ComputeNodeInfo& node, const host::Functions& functions,
                   const Json& outputs, Json& shapes) {
  std::vector<Json> given;
  for (const Json& entry : outputs) {
    given.insert(given.end(), entry.at("tensors").begin(), entry.at("tensors").end());
  }
  const bool lacks_one =
      std::ranges::any_of(given, [](const Json& tensor) { return !tensor.contains("shape"); });
  gert::InferShapeContext context(node);
  if (lacks_one && (functions.infer_shapes == nullptr ||
                    functions.infer_shapes(&context) != ge::GRAPH_SUCCESS)) {
    return false;
  }
  for (std::size_t i = 0; i < given.size(); ++i) {
    const gert::Shape& inferred = *context.GetOutputShape(i);
    Json extents = Json::array();
    for (std::size_t axis = 0; axis < inferred.GetDimNum(); ++axis) {
      extents.push_back(inferred[axis]);
    }
    shapes.push_back(given[i].value("shape", extents));
    set_shape(node.outputs.tensors[i], shapes.back());
  }
  return true;
}

// On a copy, since the definition's lists have already chosen the types that the kernel has.
Json infer_types(gert::ComputeNodeInfo node, const host::Functions& functions) {
  gert::InferDataTypeContext context(node);
  if (functions.infer_types != nullptr && functions.infer_types(&context) != ge::GRAPH_SUCCESS) {
    return {};
  }
  Json types = Json::array();
  for (const gert::Tensor& output : node.outputs.tensors) types.push_back(output.type);
  return types;
}

}  // namespace

Json plan(const Json& request) {
  const host::Registries registries = load_host_code(request.at("library"));
  const Json& chip = request.at("chip");
  *registries.chip = {chip.at("short_name"), chip.at("arch"), chip.at("vector_cores"),
                      chip.at("ub_bytes"), chip.at("l2_bytes")};
  const std::string type = request.at("type");
  // A definition may register functions as it is made.
  if (registries.definitions->contains(type)) registries.definitions->at(type)(type.c_str());
  const host::Functions& functions = (*registries.functions)[type];
  if (functions.tile == nullptr) {
    throw std::invalid_argument("no tiling function is registered for " + type);
  }

  gert::ComputeNodeInfo node{type,
                             side_of(request.at("inputs"), functions.inputs_read),
                             side_of(request.at("outputs"), {}),
                             {}};
  for (const Json& value : request.at("attributes")) add_attribute(node.attributes, value);
  Json shapes = Json::array();
  if (!shape_outputs(node, functions, request.at("outputs"), shapes)) {
    return {{"refused", "shape inference"}, {"has_inference", functions.infer_shapes != nullptr}};
  }
  const Json types = infer_types(node, functions);

  gert::TilingParseContext parsing(node);
  if (functions.parse != nullptr) {
    parsing.compile_info = functions.make_compile_info();
    if (functions.parse(&parsing) != ge::GRAPH_SUCCESS) {
      return {{"refused", "tiling"}, {"types", types}};
    }
  }
  gert::TilingContext context(node);
  context.compile_info = parsing.compile_info;
  if (functions.tile(&context) != ge::GRAPH_SUCCESS) {
    return {{"refused", "tiling"}, {"types", types}};
  }
  const std::span data(static_cast<const std::uint8_t*>(context.data.GetData()),
                       std::min(context.data.GetDataSize(), context.data.GetCapacity()));
  return {{"shapes", shapes},
          {"types", types},
          {"key", context.key},
          {"blocks", context.blocks},
          {"workspace", context.workspaces[0]},
          {"clears_outputs", context.clears_outputs},
          {"data", data}};
}

}  // namespace ascsim::runner
