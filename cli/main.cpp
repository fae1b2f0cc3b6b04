// The fusedops command: turns arguments into a case and a context.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <climits>
#include <csignal>
#include <cstdint>
#include <map>
#include <new>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/spelling.h"
#include "fusedops/version.h"
#include "harness/trial.h"

namespace fusedops::cli {
namespace {

using harness::Op;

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

/// CLI11 would only say that a subcommand is required.
void check_subcommand(const CLI::App& app, const std::string& word) {
  const auto is_named = [&](const CLI::App* command) { return command->check_name(word); };
  if (word.starts_with('-') || !app.get_subcommands(is_named).empty()) return;
  throw CLI::ValidationError("subcommand", "got '" + word + "'; expected run, demo or info");
}

struct DeviceArguments {
  void add_to(CLI::App& app, const std::string& otherwise) {
    app.add_option("--device", device,
                   "cpu, cuda, cuda:N or sim:CHIP (default: " + otherwise + ")");
    app.add_option("--threads", threads, "Host threads (default: OpenMP's count)")
        ->check(CLI::Range(std::int64_t{1}, INT64_MAX, "POSITIVE"));
  }

  /// The device that was asked for, or else these.
  [[nodiscard]] std::vector<Context> contexts(const std::vector<std::string>& otherwise) const {
    std::vector<Context> contexts;
    const auto count = static_cast<int>(std::min<std::int64_t>(threads, INT_MAX));
    for (const std::string& name : device ? std::vector{*device} : otherwise) {
      harness::require(
          Device::parse(name, contexts.emplace_back(Context{.threads = count}).device));
      if (contexts.back().device.kind() == DeviceKind::npu) {
        throw std::invalid_argument(
            "device is npu, but this command's tensors are in host memory; `make npu-check` runs "
            "on an NPU");
      }
    }
    return contexts;
  }

  std::optional<std::string> device;
  std::int64_t threads = 0;
};

class RunArguments {
 public:
  void add_to(CLI::App& app) {
    add_choice(app, "op", case_.op,
               {{"silu_mul", Op::silu_mul},
                {"mul_no_nan", Op::mul_no_nan},
                {"layer_norm_fwd", Op::layer_norm_fwd}},
               "The operator")
        ->required();
    add_shape(app, "--shape", shape_, "The shape of the first input")->required();
    other_option_ = add_shape(app, "--other-shape", other_shape_,
                              "The shape of an elementwise operator's second input (default: the "
                              "first's)");
    add_choice(app, "--dtype", case_.dtype,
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

    LayerNormOptions& options = case_.norm.options;
    gate_option_ =
        add_choice(app, "--gate", options.gate, {{"silu", Gate::silu}, {"sigmoid", Gate::sigmoid}},
                   "Pass z, with this gate (default: no z)");
    norm_options_ = {
        gate_option_,
        app.add_flag("--gate-first", gate_first_, "Gate before the norm")->needs(gate_option_),
        app.add_flag("--rms", options.is_rms_norm, "RMSNorm, not LayerNorm"),
        app.add_flag("--bias", case_.norm.bias, "Pass a bias"),
        app.add_flag("--float32-weight", case_.norm.float32_weight, "Weight and bias in float32"),
        app.add_option("--eps", options.eps, "Added to the variance")->capture_default_str(),
        app.add_option("--group-size", options.group_size,
                       "Elements in a group (default: the row)"),
        app.add_option("--weight-offset", options.weight_offset, "Added to the weight"),
    };
    for (CLI::Option* option : norm_options_) option->group("Options of layer_norm_fwd");
  }

  [[nodiscard]] harness::Case description() const {
    const bool is_norm = case_.op == Op::layer_norm_fwd;
    for (const CLI::Option* option : is_norm ? std::vector{other_option_} : norm_options_) {
      if (option->count() == 0) continue;
      throw std::invalid_argument(option->get_name() + " does not apply to " +
                                  std::string(to_text(case_.op)));
    }
    harness::Case c = case_;
    c.a.shape = shape_;
    if (!is_norm || gate_option_->count() > 0) {
      c.b = harness::Layout{other_option_->count() > 0 ? other_shape_ : shape_};
    }
    c.norm.options.norm_before_gate = !gate_first_;
    return c;
  }

 private:
  harness::Case case_;
  std::vector<std::int64_t> shape_, other_shape_;
  bool gate_first_ = false;
  CLI::Option* other_option_ = nullptr;
  CLI::Option* gate_option_ = nullptr;
  std::vector<CLI::Option*> norm_options_;
};

int dispatch(int argc, char** argv, bool& json) {
  CLI::App app("Fused operators for LLM inference.", "fusedops");
  app.set_version_flag("--version", version());
  app.require_subcommand(1)->ignore_case();

  DeviceArguments device;
  RunArguments arguments;
  std::uint64_t seed = 0;
  CLI::App& run_command =
      *app.add_subcommand("run", "Check one operator against the float64 reference, and time it");
  arguments.add_to(run_command);
  device.add_to(run_command, "cpu");
  run_command.add_option("--seed", seed, "The seed of the data")->capture_default_str();
  bool warm_l2 = false;
  run_command.add_flag("--warm-l2", warm_l2,
                       "On a simulated chip, time a second launch, with what the first left in L2");
  run_command.add_flag("--json", json, "Print one JSON object");

  std::vector<std::int64_t> tokens{1, 2048};
  CLI::App& demo_command = *app.add_subcommand("demo", "Run all operators at Qwen3.5-27B's shapes");
  demo_command.add_option("--tokens", tokens, "Token counts")
      ->check(CLI::Range(1, 1 << 30))
      ->capture_default_str();
  device.add_to(demo_command, "the CPU, a 910B and a 950");

  app.add_subcommand("info", "Show the devices, the vector target and the threads")
      ->add_flag("--json", json, "Print one JSON object");

  try {
    if (argc > 1) check_subcommand(app, argv[1]);
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error);
  }
  if (run_command) {
    return run(arguments.description(), device.contexts({"cpu"})[0], {seed, json, warm_l2}) ? 0 : 1;
  }
  if (demo_command) return demo(tokens, device.contexts({"cpu", "sim:910b", "sim:950"})) ? 0 : 1;
  info(json);
  return 0;
}

}  // namespace
}  // namespace fusedops::cli

int main(int argc, char** argv) {
  // A write to a closed pipe, or past a limit on files, is to fail like any other.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  bool json = false;
  try {
    const int status = fusedops::cli::dispatch(argc, argv, json);
    fusedops::cli::flush_output();
    return status;
  } catch (const std::bad_alloc&) {
    fusedops::cli::print_error("out of memory; try a smaller shape", json);
  } catch (const std::exception& error) {
    fusedops::cli::print_error(error.what(), json);
  }
  return 2;
}
