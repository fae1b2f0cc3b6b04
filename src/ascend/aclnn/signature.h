#pragma once

// The C type of an operator's first phase: its inputs, its options, its outputs and two results.

#include <array>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "aclnn/acl_meta.h"
#include "core/call.h"
#include "core/float_mode.h"

namespace fusedops::aclnn {

using Descriptors = std::array<const aclTensor*, core::max_tensors>;
using SecondPhase = aclnnStatus(void* workspace, std::uint64_t workspace_size,
                                aclOpExecutor* executor, aclrtStream stream);

template <const core::Operator& op, class = std::make_index_sequence<op.inputs>,
          class = std::make_index_sequence<op.options.size()>,
          class = std::make_index_sequence<op.tensors.size() - op.inputs>>
struct FirstPhase;

template <const core::Operator& op, std::size_t... input, std::size_t... option,
          std::size_t... output>
struct FirstPhase<op, std::index_sequence<input...>, std::index_sequence<option...>,
                  std::index_sequence<output...>> {
  template <std::size_t>
  using Tensor = const aclTensor*;
  template <std::size_t index>
  using Own = std::variant_alternative_t<op.options[index].fallback.index(), core::Value>;
  template <std::size_t index>
  using Passed = std::conditional_t<std::is_same_v<Own<index>, float>, double, Own<index>>;

  using Type = aclnnStatus(Tensor<input>..., Passed<option>..., Tensor<output>..., std::uint64_t*,
                           aclOpExecutor**);

  static aclnnStatus invoke(Type* function, [[maybe_unused]] const core::Call& call,
                            const Descriptors& tensors, std::uint64_t* workspace_size,
                            aclOpExecutor** executor) {
    return function(
        tensors[input]...,
        core::convert_option<Passed<option>>(std::get<Own<option>>(call.options[option]))...,
        tensors[op.inputs + output]..., workspace_size, executor);
  }
};

}  // namespace fusedops::aclnn
