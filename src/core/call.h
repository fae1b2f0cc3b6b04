#pragma once

// One call of any operator, and the checks that its description implies.

#include <array>
#include <initializer_list>
#include <optional>

#include "core/checks.h"
#include "core/operator.h"

namespace fusedops::core {

/// A tensor that a call may lack. An array of plain optionals would be zeroed whole for each call.
struct MaybeTensor : std::optional<ConstTensorView> {
  MaybeTensor() {}  // NOLINT(modernize-use-equals-default)
  using std::optional<ConstTensorView>::operator=;
};

struct Call {
  /// With the first tensors, and each option's default.
  explicit Call(const Operator& description,
                std::initializer_list<std::optional<ConstTensorView>> first = {});

  /// It throws if the tensor is left out, which one that is required never is after the checks.
  const ConstTensorView& operator[](std::size_t slot) const {
    return tensors[slot].value();  // NOLINT(bugprone-unchecked-optional-access)
  }
  [[nodiscard]] Argument argument(std::size_t slot) const {
    return {op->tensors[slot].name, (*this)[slot]};
  }
  /// For a tensor that is written.
  [[nodiscard]] TensorView writable(std::size_t slot) const {
    const ConstTensorView& view = (*this)[slot];
    return {const_cast<void*>(view.data), view.dtype, view.shape, view.strides};
  }

  /// Such a call has nothing to write, and no indices to check.
  [[nodiscard]] bool is_empty() const;
  /// The type of a new output. The call must have passed `check_choices`.
  [[nodiscard]] DType type_for(std::size_t slot) const;

  const Operator* op;
  std::array<MaybeTensor, max_tensors> tensors;
  std::array<Value, max_options> options;
};

/// Sets an option that is a float or a double.
void set_number(Call& call, std::size_t option, double value);

/// Whether the option's default is `unset`.
bool may_be_unset(const Option& option);

/// Sets such an option. It refuses a NaN, which would pass for the default.
Status set_optional(Call& call, std::size_t option, std::optional<double> value);

/// Sets a choice from its name.
Status choose(Call& call, std::size_t option, std::string_view name);

/// For a type that the tensor may not have, which `DType` need not be able to name.
Status refuse_type(const Call& call, std::size_t slot, std::string_view given);

/// Each option that is a choice has the number of one.
Status check_choices(const Call& call);

/// Checks the inputs and the options, and gives the shapes of the outputs.
Status check_inputs(const Call& call, OutputShapes& shapes);

/// The rest of the checks, given those shapes.
Status check_outputs(const Call& call, const OutputShapes& shapes);

/// Both.
Status check(const Call& call);

}  // namespace fusedops::core
