#include "cli/case_arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "cli/spelling.h"
#include "harness/reference.h"
#include "ops/operators.h"

namespace fusedops::cli {
namespace {

using harness::Case;

/// An option that takes one of the names in `choices`, in any spelling that `plain_name` allows.
template <class Value>
CLI::Option* add_choice(CLI::App& app, const std::string& name, Value& value,
                        const std::map<std::string, Value>& choices, const std::string& help) {
  const auto choose = [&value, choices](const std::string& key) { value = choices.at(key); };
  return app.add_option_function<std::string>(name, choose, help)
      ->transform(CLI::IsMember(choices, plain_name));
}

CLI::Option* add_shape(CLI::App& app, const std::string& name, std::vector<std::int64_t>& shape,
                       const std::string& help) {
  // Read as text: CLI11 would take 0x10 for hexadecimal, and clamp an extent that overflows.
  const auto parse = [&shape, name](const std::string& text) {
    const std::optional<std::vector<std::int64_t>> extents = read_shape(text);
    if (!extents) {
      throw CLI::ValidationError(name, "got '" + text + "'; expected a shape such as 2048x17408");
    }
    shape = *extents;
  };
  return app.add_option_function<std::string>(name, parse, help)->type_name("AxBx...|scalar");
}

/// A flag turns its option from the default.
std::string spelling_of(std::string_view name) {
  if (name == "is_rms_norm") return "--rms";
  if (name == "norm_before_gate") return "--gate-first";
  std::string spelling = fmt::format("--{}", name);
  std::ranges::replace(spelling, '_', '-');
  return spelling;
}

/// Gives the case that input, in its usual shape, unless it has it.
harness::Layout& pass(Case& c, std::size_t slot) {
  std::optional<harness::Layout>& layout = c.tensors[slot];
  return layout ? *layout
                : layout.emplace(
                      harness::Layout{harness::reference_of(*c.op).usual_shape(slot, c.shape())});
}

}  // namespace

void CaseArguments::add_to(CLI::App& app) {
  std::map<std::string, const core::Operator*> operators;
  std::string formulas;
  for (const core::Operator* op : ops::all) {
    operators.emplace(op->name, op);
    formulas += fmt::format("{}: {}\n", op->name, op->formula);
  }
  app.footer(formulas);
  add_choice(app, "op", op_, operators, "The operator")->required();
  add_shape(app, "--shape", shape_, "The shape of the first input")->required();
  const CLI::Option* other = add_shape(app, "--other-shape", other_shape_,
                                       "The shape of a gate's second input (default: the first's)");
  add_choice(app, "--dtype", dtype_,
             {{"bf16", DType::bfloat16},
              {"bfloat16", DType::bfloat16},
              {"f16", DType::float16},
              {"fp16", DType::float16},
              {"float16", DType::float16},
              {"half", DType::float16},
              {"float", DType::float32},
              {"single", DType::float32},
              {"f32", DType::float32},
              {"fp32", DType::float32},
              {"float32", DType::float32}},
             "The element type (default: bf16)");
  for (const core::Operator* op : ops::all) {
    for (std::size_t slot = 1; slot < op->inputs; ++slot) add_tensor(app, *op, slot);
    for (std::size_t index = 0; index < op->options.size(); ++index) add_option(app, *op, index);
    if (op->family != core::Family::gate) continue;
    settings_.push_back({op, other, [this](Case& c) { pass(c, 1).shape = other_shape_; }});
  }
  // The gate's function and place would mean nothing without its input.
  CLI::Option* gate = app.get_option("--gate")->description("Pass z, with this function");
  app.get_option("--gate-first")->description("Gate the norm's input, not its output")->needs(gate);
  settings_.push_back({&ops::layer_norm_fwd, gate, [](Case& c) { pass(c, ops::norm::z); }});
}

CLI::Option* CaseArguments::add(CLI::App& app, const core::Operator& op, const std::string& name,
                                bool is_flag, const std::string& help) {
  // Where it cannot be shared, CLI11 refuses the second option of that name.
  CLI::Option* shared = app.get_option_no_throw(name);
  const auto is_a_setting = [&](const Setting& setting) { return setting.option == shared; };
  if (std::ranges::any_of(settings_, is_a_setting) && (shared->get_expected() == 0) == is_flag) {
    return shared;
  }
  return (is_flag ? app.add_flag(name, help) : app.add_option(name, help))
      ->group(fmt::format("Options of {}", op.name));
}

void CaseArguments::add_tensor(CLI::App& app, const core::Operator& op, std::size_t slot) {
  const core::Parameter& tensor = op.tensors[slot];
  if (!tensor.is_required()) {
    const CLI::Option* flag =
        add(app, op, spelling_of(tensor.name), true, fmt::format("Pass {}", tensor.name));
    settings_.push_back({&op, flag, [=](Case& c) {
                           if (flag->as<bool>()) pass(c, slot);
                         }});
  }
  if (!tensor.type.like.empty() && tensor.type.own.has(DType::float32)) {
    const CLI::Option* flag =
        add(app, op, spelling_of(fmt::format("float32_{}", tensor.name)), true,
            fmt::format("Make {} float32, and what has its type", tensor.name));
    settings_.push_back({&op, flag, [=](Case& c) {
                           if (flag->as<bool>()) pass(c, slot).dtype = DType::float32;
                         }});
  }
}

void CaseArguments::add_option(CLI::App& app, const core::Operator& op, std::size_t index) {
  const core::Option& own = op.options[index];
  CLI::Option* option = add(app, op, spelling_of(own.name),
                            std::holds_alternative<bool>(own.fallback), std::string(own.help));
  const std::vector<std::string> choices(own.choices.begin(), own.choices.end());
  const auto declare = [&]<class Type>(Type fallback) {
    if (!choices.empty()) {
      option->transform(CLI::IsMember(choices, plain_name))->type_name("TEXT");
    } else if constexpr (!std::is_same_v<Type, bool>) {
      option->check(CLI::TypeValidator<Type>().description(""))
          ->type_name("NUMBER")
          ->default_str(fmt::format("{}", fallback));
    }
    const auto apply = [=](Case& c) {
      if (!choices.empty()) {
        c.options[index] =
            std::int64_t{std::ranges::find(choices, option->as<std::string>()) - choices.begin()};
      } else if constexpr (std::is_same_v<Type, bool>) {
        c.options[index] = fallback != option->as<bool>();
      } else {
        c.options[index] = option->as<Type>();
      }
    };
    settings_.push_back({&op, option, apply});
  };
  std::visit(declare, own.fallback);
}

Case CaseArguments::description() const {
  Case c(*op_, {harness::Layout{shape_}});
  c.dtype = dtype_;
  for (std::size_t slot = 1; slot < op_->inputs; ++slot) {
    if (op_->tensors[slot].is_required()) pass(c, slot);
  }
  for (const Setting& setting : settings_) {
    if (setting.option->count() == 0) continue;
    if (setting.op == op_) setting.apply(c);
    const auto is_ours = [&](const Setting& other) {
      return other.op == op_ && other.option == setting.option;
    };
    if (std::ranges::any_of(settings_, is_ours)) continue;
    throw std::invalid_argument(
        fmt::format("{} does not apply to {}", setting.option->get_name(), op_->name));
  }
  return c;
}

}  // namespace fusedops::cli
