#pragma once

// The description of an operator. Whatever is the same for all operators reads it: the checks,
// PyTorch's schemas, aclnn, the CANN package, the harness and the command line.

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <stdexcept>
#include <string_view>
#include <variant>

#include "core/types.h"
#include "fusedops/status.h"

namespace fusedops::core {

inline constexpr std::size_t max_tensors = 16;
inline constexpr std::size_t max_outputs = 4;
inline constexpr std::size_t max_options = 8;

/// A vector for constant expressions.
template <class T, std::size_t capacity>
class List {
 public:
  constexpr List() = default;
  constexpr List(std::initializer_list<T> items) {
    for (const T& item : items) items_.at(size_++) = item;
  }

  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr const T* begin() const { return items_.data(); }
  [[nodiscard]] constexpr const T* end() const { return items_.data() + size_; }
  constexpr const T& operator[](std::size_t index) const { return items_[index]; }
  constexpr T& operator[](std::size_t index) { return items_[index]; }

 private:
  std::array<T, capacity> items_{};
  std::size_t size_ = 0;
};

/// Operators of one family share a form of problem, and an engine on each device.
enum class Family : std::uint8_t { gate, norm, conv, delta_rule };

enum class Role : std::uint8_t {
  input,
  optional,   ///< An input that may be left out.
  state,      ///< One that may be left out, and is updated in place.
  output,     ///< The caller of PyTorch may give it, or have it allocated.
  statistic,  ///< An output that PyTorch always allocates, and C++ may leave out.
};

/// A tensor has one of `own`, or the type of the earlier tensor `like`. A new output has that
/// tensor's type, or else the first of `own` in `DType`'s order.
struct TypeRule {
  TypeSet own{};
  std::string_view like{};
  std::string_view chosen_by{};  ///< An option that decides, whose choices are the names of `own`.
};

constexpr TypeRule like(std::string_view name, TypeSet or_one_of = {}) { return {or_one_of, name}; }

struct Parameter {
  std::string_view name;
  Role role = Role::input;
  TypeRule type{};
  /// The tensors that an output may be the very same view as. It overlaps no others.
  List<std::string_view, 4> may_be{};

  // `Operator` turns the names into these.
  std::size_t like_slot = max_tensors;
  unsigned alias_slots = 0;

  [[nodiscard]] constexpr bool is_read() const { return role <= Role::state; }
  [[nodiscard]] constexpr bool is_written() const { return role >= Role::state; }
  [[nodiscard]] constexpr bool is_required() const {
    return role == Role::input || role == Role::output;
  }
};

/// A choice is its position among the names. A `float` is one that kernels take as float32.
using Value = std::variant<bool, std::int64_t, float, double>;

/// The default of a number that the operator finds for itself, unless the caller gives one.
inline constexpr float unset = std::numeric_limits<float>::quiet_NaN();

struct Option {
  std::string_view name;
  Value fallback{};
  std::string_view help{};
  bool is_keyword_only = false;
  List<std::string_view, 4> choices{};
};

struct Call;

struct OutputShape {
  Dims dims;
  std::string_view reason;  ///< It completes "expected [2, 3], ...".
};
using OutputShapes = std::array<OutputShape, max_outputs>;

/// An operator's own checks, of inputs whose views and types have passed. It gives the outputs'
/// shapes, in their order.
using ShapeRule = Status(const Call& call, OutputShapes& shapes);

template <class Items>
constexpr std::size_t position(const Items& items, std::string_view wanted) {
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (items[index].name == wanted) return index;
  }
  throw std::invalid_argument("the operator has no argument of that name");
}

/// Its address is its identity. A tensor's position is its slot: first those that are read.
struct Operator {
  constexpr Operator(std::string_view own_name, Family own_family, std::string_view own_formula,
                     List<Parameter, max_tensors> own_tensors,
                     List<Option, max_options> own_options, ShapeRule* own_shapes)
      : name(own_name),
        family(own_family),
        formula(own_formula),
        tensors(own_tensors),
        options(own_options),
        shapes(own_shapes) {
    for (std::size_t slot = 0; slot < tensors.size(); ++slot) {
      Parameter& tensor = tensors[slot];
      if (tensor.is_read() && inputs++ != slot) throw std::logic_error("inputs come first");
      if (slot >= inputs + max_outputs) throw std::logic_error("there are too many outputs");
      if (!tensor.type.like.empty()) {
        tensor.like_slot = slot_of(tensor.type.like);
        if (tensor.like_slot >= slot) throw std::logic_error("`like` names an earlier tensor");
      }
      for (const std::string_view alias : tensor.may_be) tensor.alias_slots |= 1U << slot_of(alias);
    }
  }
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;
  ~Operator() = default;

  [[nodiscard]] constexpr std::size_t slot_of(std::string_view tensor) const {
    return position(tensors, tensor);
  }
  [[nodiscard]] constexpr std::size_t index_of(std::string_view option) const {
    return position(options, option);
  }

  std::string_view name;
  Family family;
  std::string_view formula;
  List<Parameter, max_tensors> tensors;
  List<Option, max_options> options;
  ShapeRule* shapes;
  std::size_t inputs = 0;  ///< The tensors that are read, and so the slot of the first output.
};

}  // namespace fusedops::core
