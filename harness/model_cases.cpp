#include "harness/model_cases.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ops/operators.h"

namespace fusedops::harness {
namespace {

using json = nlohmann::ordered_json;
using Names = std::vector<std::string>;

Case read_case(const json& entry, std::int64_t tokens) {
  Case c(ops::named(entry.at("op").get<std::string>()));
  c.name = entry.at("name");
  for (std::int64_t half = 0; const auto& [name, extents] : entry.at("shapes").items()) {
    std::vector<std::int64_t> shape;
    for (const json& e : extents) {
      shape.push_back(e.is_string() ? std::stoll(e.get<std::string>()) * tokens
                                    : e.get<std::int64_t>());
    }
    Layout& layout = c.tensors[c.op->slot_of(name)].emplace(Layout{shape});
    if (std::ranges::count(entry.value("float32", Names{}), name) != 0) {
      layout.dtype = DType::float32;
    }
    const bool is_interleaved = entry.value("interleaved", false);
    if (!is_interleaved && !entry.value("packed", false)) continue;
    layout.offset = half++ * (is_interleaved ? 1 : shape.back());
    layout.shared = true;
    shape.back() *= 2;
    layout.strides = contiguous_strides(shape);
    if (is_interleaved) layout.strides[shape.size() - 1] = 2;
  }
  for (const json options = entry.value("options", json::object());
       const auto& item : options.items()) {
    const std::size_t index = c.op->index_of(item.key());
    const auto& choices = c.op->options[index].choices;
    if (item.value().is_string()) {
      const auto* chosen = std::ranges::find(choices, item.value().get<std::string>());
      c.options[index] = std::int64_t{chosen - choices.begin()};
    } else {
      std::visit([&](auto& value) { item.value().get_to(value); }, c.options[index]);
    }
  }
  return c;
}

std::vector<Case> read_cases(const char* list, std::int64_t tokens) {
  static const json table = json::parse(
#include "cases.json.inc"
  );
  std::vector<Case> cases;
  for (const json& entry : table.at(list)) cases.push_back(read_case(entry, tokens));
  return cases;
}

}  // namespace

std::vector<Case> model_cases(std::int64_t tokens) { return read_cases("model", tokens); }
std::vector<Case> sequence_cases(std::int64_t tokens) { return read_cases("sequence", tokens); }
std::vector<Case> awkward_cases() { return read_cases("awkward", 0); }

Case as_packed(Case c, const std::vector<std::int64_t>& lengths) {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> slots;
  for (const std::int64_t length : lengths) {
    offsets.push_back(offsets.back() + length);
    slots.insert(slots.begin(), std::ssize(slots));
  }
  for (std::size_t slot = 0; slot < c.op->inputs; ++slot) {
    std::optional<Layout>& layout = c.tensors[slot];
    if (!layout || layout->shape.rank() < 3) continue;
    Dims& shape = layout->shape;
    const bool is_state = c.op->tensors[slot].role == core::Role::state;
    if (!is_state) shape = Dims(shape.begin() + 1, shape.rank() - 1);
    shape[0] = is_state ? std::ssize(slots) : offsets.back();
  }
  c.tensors[c.op->slot_of("offsets")] = of_indices(offsets);
  c.tensors[c.op->slot_of("slots")] = of_indices(slots);
  return c;
}

void transpose(Case& c, std::string_view tensor) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
  Layout& layout = c.tensors[c.op->slot_of(tensor)].value();
  const std::size_t last = layout.shape.rank() - 1;
  layout.strides = contiguous_strides(layout.shape);
  layout.strides[last - 1] = 1;
  layout.strides[last] = layout.shape[last - 1];
}

}  // namespace fusedops::harness
