#include "core/call.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "core/float_mode.h"
#include "core/shape.h"
#include "core/text.h"

namespace fusedops::core {
namespace {

template <class Items>
std::string joined(const Items& items, std::string_view between) {
  return fmt::format("{}", fmt::join(items, between));
}

/// The tensor whose type this one may have, if the call has it.
const ConstTensorView* model_of(const Call& call, std::size_t slot) {
  const std::size_t like = call.op->tensors[slot].like_slot;
  return like < slot && call.tensors[like] ? &call[like] : nullptr;
}

/// The type that an option names for this tensor, if one does.
std::optional<DType> chosen_type(const Call& call, std::size_t slot) {
  const std::string_view option = call.op->tensors[slot].type.chosen_by;
  if (option.empty()) return std::nullopt;
  const std::size_t index = call.op->index_of(option);
  const auto choice = std::get<std::int64_t>(call.options[index]);
  return all_types.at(position(all_types, call.op->options[index].choices[choice])).dtype;
}

Status check_tensor(const Call& call, std::size_t slot) {
  const Parameter& parameter = call.op->tensors[slot];
  if (!call.tensors[slot]) {
    if (!parameter.is_required()) return {};
    return refuse(call.op->name, "{} is missing; expected a tensor", parameter.name);
  }
  const DType dtype = call[slot].dtype;
  const ConstTensorView* model = model_of(call, slot);
  if (!parameter.type.own.has(dtype) && (model == nullptr || model->dtype != dtype)) {
    return refuse_type(call, slot, to_text(dtype));
  }
  if (const std::optional<DType> chosen = chosen_type(call, slot); chosen && chosen != dtype) {
    return refuse(call.op->name, "{} has type {}; expected {}, as {} says", parameter.name,
                  to_text(dtype), to_text(*chosen), parameter.type.chosen_by);
  }
  return check_view(call.op->name, call.argument(slot));
}

Status check_choice(const Call& call, std::size_t index) {
  const Option& option = call.op->options[index];
  const std::int64_t code = std::get<std::int64_t>(call.options[index]);
  if (static_cast<std::size_t>(code) < option.choices.size()) return {};
  std::vector<std::string> codes;
  for (const std::string_view name : option.choices) {
    codes.push_back(fmt::format("{} for {}", codes.size(), name));
  }
  return refuse(call.op->name, "{} is {}; expected {}", option.name, code, joined(codes, " or "));
}

/// Each written tensor against itself, and every other but the written ones that come later.
Status check_memory(const Call& call) {
  const Operator& op = *call.op;
  // Most tensors lie apart altogether, which is far quicker to see.
  std::array<std::uintptr_t, max_tensors> begin;
  std::array<std::uintptr_t, max_tensors> end;
  for (std::size_t slot = 0; slot < op.tensors.size(); ++slot) {
    const bool has_elements = call.tensors[slot] && !is_empty(call[slot].shape);
    begin[slot] = has_elements ? reinterpret_cast<std::uintptr_t>(call[slot].data) : 0;
    end[slot] = has_elements ? begin[slot] + byte_span(call[slot]).value_or(0) : 0;
  }
  for (std::size_t slot = 0; slot < op.tensors.size(); ++slot) {
    if (end[slot] == 0 || !op.tensors[slot].is_written()) continue;
    FUSEDOPS_TRY(check_writable(op.name, call.argument(slot)));
    for (std::size_t other = 0; other < op.tensors.size(); ++other) {
      if (end[other] <= begin[slot] || end[slot] <= begin[other]) continue;
      if (other >= slot && op.tensors[other].is_written()) continue;
      const bool may_be = (op.tensors[slot].alias_slots >> other & 1U) != 0;
      const auto check_pair = may_be ? check_apart_or_in_place : check_apart;
      FUSEDOPS_TRY(check_pair(op.name, call.argument(slot), call.argument(other)));
    }
  }
  return {};
}

}  // namespace

Call::Call(const Operator& description, std::initializer_list<std::optional<ConstTensorView>> first)
    : op(&description) {
  std::copy_n(first.begin(), std::min(first.size(), max_tensors), tensors.begin());
  for (std::size_t i = 0; i < op->options.size(); ++i) options[i] = op->options[i].fallback;
}

bool Call::is_empty() const {
  const auto has_indices = [](const MaybeTensor& view) { return view && indices.has(view->dtype); };
  return core::is_empty((*this)[op->inputs].shape) &&
         std::none_of(tensors.begin(), tensors.end(), has_indices);
}

DType Call::type_for(std::size_t slot) const {
  if (const ConstTensorView* model = model_of(*this, slot)) return model->dtype;
  if (const std::optional<DType> chosen = chosen_type(*this, slot)) return *chosen;
  for (const TypeFacts& type : all_types) {
    if (op->tensors[slot].type.own.has(type.dtype)) return type.dtype;
  }
  throw std::logic_error("a tensor takes its type from one that is left out");
}

void set_number(Call& call, std::size_t option, double value) {
  const bool is_float = std::holds_alternative<float>(call.op->options[option].fallback);
  call.options[option] = is_float ? Value(convert_option<float>(value)) : Value(value);
}

bool may_be_unset(const Option& option) {
  const auto* number = std::get_if<float>(&option.fallback);
  return number != nullptr && std::isnan(*number);
}

Status set_optional(Call& call, std::size_t option, std::optional<double> value) {
  set_number(call, option, value.value_or(unset));
  if (!value || !std::isnan(*value)) return {};
  return refuse(call.op->name, "{} is nan; expected a number", call.op->options[option].name);
}

Status choose(Call& call, std::size_t option, std::string_view name) {
  const auto& choices = call.op->options[option].choices;
  const auto* found = std::find(choices.begin(), choices.end(), name);
  if (found == choices.end()) {
    return refuse(call.op->name, "{} is '{}'; expected '{}'", call.op->options[option].name, name,
                  joined(choices, "' or '"));
  }
  call.options[option] = std::int64_t{found - choices.begin()};
  return {};
}

Status refuse_type(const Call& call, std::size_t slot, std::string_view given) {
  const Parameter& parameter = call.op->tensors[slot];
  std::vector<std::string> allowed;
  for (const TypeFacts& type : all_types) {
    if (parameter.type.own.has(type.dtype)) allowed.emplace_back(type.name);
  }
  const ConstTensorView* model = model_of(call, slot);
  if (model != nullptr && !parameter.type.own.has(model->dtype)) {
    const std::string type = to_text(model->dtype);
    allowed.push_back(allowed.empty()
                          ? fmt::format("{}, the type of {}", type, parameter.type.like)
                          : fmt::format("the type of {}, {}", parameter.type.like, type));
  }
  const std::string last = allowed.empty() ? "none" : allowed.back();
  allowed.resize(std::max<std::size_t>(allowed.size(), 1) - 1);
  return refuse(call.op->name, "{} has type {}; expected {}{}{}", parameter.name, given,
                joined(allowed, ", "), allowed.empty() ? "" : " or ", last);
}

Status check_choices(const Call& call) {
  for (std::size_t i = 0; i < call.op->options.size(); ++i) {
    if (call.op->options[i].choices.size() != 0) FUSEDOPS_TRY(check_choice(call, i));
  }
  return {};
}

Status check_inputs(const Call& call, OutputShapes& shapes) {
  const Operator& op = *call.op;
  for (std::size_t slot = 0; slot < op.inputs; ++slot) FUSEDOPS_TRY(check_tensor(call, slot));
  FUSEDOPS_TRY(check_choices(call));
  return op.shapes(call, shapes);
}

Status check_outputs(const Call& call, const OutputShapes& shapes) {
  const Operator& op = *call.op;
  for (std::size_t slot = op.inputs; slot < op.tensors.size(); ++slot) {
    FUSEDOPS_TRY(check_tensor(call, slot));
    const auto& [dims, reason] = shapes.at(slot - op.inputs);
    if (call.tensors[slot]) FUSEDOPS_TRY(check_shape(op.name, call.argument(slot), dims, reason));
  }
  return check_memory(call);
}

Status check(const Call& call) {
  OutputShapes shapes;
  FUSEDOPS_TRY(check_inputs(call, shapes));
  return check_outputs(call, shapes);
}

}  // namespace fusedops::core
