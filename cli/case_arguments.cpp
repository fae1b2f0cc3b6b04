#include "cli/case_arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "cli/spelling.h"
#include "harness/reference.h"
#include "ops/operators.h"

namespace fusedops::cli {
namespace {

using harness::Case;

/// What the options do to a case, in order, once all are parsed.
using Steps = std::vector<std::function<void(Case&)>>;

/// Read as text: CLI11 would take 0x10 for hexadecimal, and clamp an extent that overflows.
CLI::Option* add_shape(CLI::App& app, const std::string& name, const std::string& help) {
  const auto check = [](const std::string& text) {
    return read_shape(text) ? "" : "got '" + text + "'; expected a shape such as 2048x17408";
  };
  return app.add_option(name, help)->check(check)->type_name("AxBx...|scalar");
}

Dims shape_in(const CLI::Option* option) {
  return read_shape(option->as<std::string>()).value_or(std::vector<std::int64_t>{});
}

/// A flag turns its option from the default.
std::string spelling_of(std::string name) {
  if (name == "is_rms_norm") return "--rms";
  if (name == "norm_before_gate") return "--gate-first";
  if (name == "l2norm") return "--no-l2norm";
  if (name == "x2_shape") return "--other-shape";
  for (char& c : name) c = c == '_' ? '-' : static_cast<char>(std::tolower(c));
  return "--" + name;
}

/// Gives the case that input, in its usual shape, unless it has it.
harness::Layout& pass(Case& c, std::size_t slot) {
  std::optional<harness::Layout>& layout = c.tensors[slot];
  return layout ? *layout : layout.emplace(harness::reference_of(*c.op).usual_shape(c, slot));
}

/// Such as `--offsets 0,3,10`.
void add_indices(CLI::App& app, const core::Parameter& tensor, std::size_t slot, Steps& steps) {
  const std::string name(tensor.name);
  const bool are_bools = tensor.type.own.has(DType::boolean);
  const CLI::Option* option = app.add_option(spelling_of(name))
                                  ->description("The values of " + name)
                                  ->delimiter(',')
                                  ->expected(1, -1)
                                  ->type_name(are_bools ? "1,0,..." : "A,B,...");
  // First, since other tensors' shapes follow from these.
  steps.emplace(steps.begin(), [=](Case& c) {
    if (!*option) return;
    harness::Layout layout = harness::of_indices(option->as<std::vector<std::int64_t>>());
    if (!are_bools) layout.dtype = DType::int64;
    c.tensors[slot] = layout;
  });
}

void add_tensor(CLI::App& app, const core::Parameter& tensor, std::size_t slot, Steps& steps) {
  if (tensor.type.own.has(DType::int64) || tensor.type.own.has(DType::boolean)) {
    return add_indices(app, tensor, slot, steps);
  }
  const std::string name(tensor.name);
  if (tensor.is_required()) {
    const CLI::Option* shape = add_shape(app, spelling_of(name + "_shape"), "The shape of " + name);
    steps.emplace_back([=](Case& c) {
      harness::Layout& layout = pass(c, slot);
      if (*shape) layout.shape = shape_in(shape);
    });
  } else {
    const CLI::Option* flag = app.add_flag(spelling_of(name))->description("Pass " + name);
    steps.emplace_back([=](Case& c) {
      if (flag->as<bool>()) pass(c, slot);
    });
  }
  if (tensor.type.like.empty() || !tensor.type.own.has(DType::float32)) return;
  const CLI::Option* flag =
      app.add_flag(spelling_of("float32_" + name))->description("Pass " + name + " in float32");
  steps.emplace_back([=](Case& c) {
    if (flag->as<bool>()) pass(c, slot).dtype = DType::float32;
  });
}

template <class Type>
void add_option(CLI::App& app, const core::Option& own, std::size_t index, Type fallback,
                Steps& steps) {
  const std::string name = spelling_of(std::string(own.name));
  const std::string help(own.help);
  const std::vector<std::string> choices(own.choices.begin(), own.choices.end());
  if constexpr (std::is_same_v<Type, bool>) {
    const CLI::Option* flag = app.add_flag(name, help);
    steps.emplace_back([=](Case& c) { c.options[index] = fallback != flag->as<bool>(); });
  } else if (choices.empty()) {
    const CLI::Option* option =
        app.add_option(name, help)
            ->check(CLI::TypeValidator<Type>().description(""))
            ->type_name("NUMBER")
            ->default_str(core::may_be_unset(own) ? "" : fmt::format("{}", fallback));
    steps.emplace_back([=](Case& c) {
      if (!*option) return;
      c.options[index] = option->as<Type>();
      if (core::may_be_unset(own) && std::isnan(option->as<double>())) {
        throw CLI::ValidationError(name, "got nan; expected a number");
      }
    });
  } else {
    const CLI::Option* option =
        app.add_option(name, help)->transform(CLI::IsMember(choices, plain_name));
    steps.emplace_back([=](Case& c) {
      if (!*option) return;
      const auto found = std::ranges::find(choices, option->as<std::string>());
      c.options[index] = std::int64_t{found - choices.begin()};
    });
  }
}

Steps add_arguments(CLI::App& app, const core::Operator& op) {
  Steps steps;
  for (std::size_t slot = 1; slot < op.inputs; ++slot) {
    add_tensor(app, op.tensors[slot], slot, steps);
  }
  for (std::size_t index = 0; const core::Option& own : op.options) {
    std::visit([&](auto fallback) { add_option(app, own, index++, fallback, steps); },
               own.fallback);
  }
  if (&op == &ops::gated_delta_rule) {
    app.get_option("--no-l2norm")->description("Take q and k as they are");
  }
  if (&op != &ops::layer_norm_fwd) return steps;
  // The gate's function and place would mean nothing without its input.
  const CLI::Option* gate = app.get_option("--gate")->description("Pass z, with this function");
  const CLI::Option* first = app.get_option("--gate-first")->description("Gate the norm's input");
  steps.emplace_back([=](Case& c) {
    if (*gate) pass(c, ops::norm::z);
    if (*first && !c.tensors[ops::norm::z]) throw CLI::RequiresError("--gate-first", "--gate");
  });
  return steps;
}

}  // namespace

void add_operators(CLI::App& run, std::optional<Case>& chosen) {
  static const std::map<std::string, DType> types{
      {"bf16", DType::bfloat16}, {"bfloat16", DType::bfloat16}, {"f16", DType::float16},
      {"fp16", DType::float16},  {"float16", DType::float16},   {"half", DType::float16},
      {"f32", DType::float32},   {"fp32", DType::float32},      {"float32", DType::float32},
      {"float", DType::float32}, {"single", DType::float32}};
  const CLI::Option* shape = add_shape(run, "--shape", "The shape of the first input")->required();
  const CLI::Option* dtype = run.add_option("--dtype", "The element type")
                                 ->transform(CLI::IsMember(types, plain_name))
                                 ->default_str("bf16");
  run.require_subcommand(1)->footer("`fusedops run OP --help` lists an operator's own options.");
  for (const core::Operator* op : ops::all) {
    CLI::App& command = *run.add_subcommand(std::string(op->name), std::string(op->formula));
    command.fallthrough()
        ->group("Operators")
        ->footer("It needs --shape too. `fusedops run --help` lists the shared options.");
    command.callback([=, &chosen, steps = add_arguments(command, *op)] {
      Case& c = chosen.emplace(Case(*op, {harness::Layout{shape_in(shape)}}));
      c.dtype = types.at(dtype->as<std::string>());
      for (const auto& step : steps) step(c);
    });
  }
}

}  // namespace fusedops::cli
