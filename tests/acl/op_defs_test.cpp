// CANN's definitions are written by hand, and must say what the descriptions do.

#include <gtest/gtest.h>

#include <set>

#include "ops/operators.h"
#include "register/op_def_registry.h"

namespace fusedops {
namespace {

using Types = std::vector<int>;  // CANN's code for each tensor.

/// Every way to give types to the tensors that the description allows.
std::set<Types> allowed_types(const core::Operator& op) {
  std::set<Types> partial{{}};
  for (const core::Parameter& tensor : op.tensors) {
    std::set<Types> longer;
    for (const Types& earlier : partial) {
      for (const core::TypeFacts& type : core::all_types) {
        const bool is_like =
            !tensor.type.like.empty() && earlier[tensor.like_slot] == type.acl_code;
        if (!is_like && !tensor.type.own.has(type.dtype)) continue;
        Types types = earlier;
        types.push_back(type.acl_code);
        longer.insert(types);
      }
    }
    partial = longer;
  }
  return partial;
}

void expect_tensors(const core::Operator& op, const ::ops::Tensors& definition, bool packs,
                    bool has_float8) {
  ASSERT_EQ(definition.tensors.size(), op.tensors.size());
  std::vector<Types> kernels(definition.tensors.front().types.size());
  for (std::size_t slot = 0; slot < op.tensors.size(); ++slot) {
    const core::Parameter& ours = op.tensors[slot];
    const ::ops::OpParamDef& theirs =
        *std::next(definition.tensors.begin(), static_cast<int>(slot));
    EXPECT_EQ(theirs.name, ours.name == "out" ? "y" : ours.name);
    EXPECT_EQ(!theirs.is_output, ours.is_read());
    EXPECT_EQ(theirs.presence == ::ops::OPTIONAL, ours.is_read() && !ours.is_required());
    EXPECT_EQ(theirs.is_made_dense, packs && !ours.is_written());
    for (std::size_t i = 0; i < kernels.size(); ++i) kernels[i].push_back(theirs.types.at(i));
  }
  std::set<Types> allowed = allowed_types(op);
  std::erase_if(allowed, [&](const Types& types) {
    return !has_float8 && types[op.inputs] == core::facts_of(DType::float8_e4m3fn).acl_code;
  });
  EXPECT_EQ(std::set(kernels.begin(), kernels.end()), allowed);
}

void expect_definition(const core::Operator& op, const std::string& type, bool packs) {
  SCOPED_TRACE(type);
  ::ops::OpDef definition = ascsim::host::definitions().at(type)(type.c_str());
  for (const auto& [chip, config] : definition.AICore().configs) {
    EXPECT_EQ(config.settings.at("opInterface.value"), op.name);
    const ::ops::Tensors& common = definition;
    expect_tensors(op, config.tensors.empty() ? common : config, packs, chip == "ascend950");
  }
  EXPECT_EQ(definition.AICore().configs.size(), 3);
  ASSERT_EQ(definition.attributes.size(), op.options.size());
  const auto* option = op.options.begin();
  for (const ::ops::OpAttrDef& attribute : definition.attributes) {
    const auto as_in_cann = []<typename T>(T value) -> decltype(attribute.value) {
      return static_cast<std::conditional_t<std::is_floating_point_v<T>, float, T>>(value);
    };
    EXPECT_EQ(attribute.name, option->name);
    const bool has_default = !core::may_be_unset(*option);
    EXPECT_EQ(attribute.presence == ::ops::OPTIONAL, has_default);
    EXPECT_EQ(attribute.value,
              has_default ? std::visit(as_in_cann, option->fallback) : std::nullopt);
    ++option;
  }
}

TEST(Package, DefinesEachOperatorAsItsDescriptionDoes) {
  std::size_t types = 0;
#define FUSEDOPS_EXPECT(name, Name)                      \
  types += 2;                                            \
  expect_definition(ops::name, "Fusedops" #Name, false); \
  expect_definition(ops::name, "Fusedops" #Name "Packed", true);
  FUSEDOPS_OPERATORS(FUSEDOPS_EXPECT)
  EXPECT_EQ(ascsim::host::definitions().size(), types);
}

}  // namespace
}  // namespace fusedops
