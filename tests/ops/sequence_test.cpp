// The two operators that carry a state, on each vector target and simulated chip.

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cmath>

#include "api/dispatch.h"
#include "cpu/sequences.h"
#include "harness/elements.h"
#include "harness/model_cases.h"
#include "harness/trial.h"
#include "ops/operators.h"
#include "tests/sequence_cases.h"
#include "tests/support.h"

namespace fusedops::tests {
namespace {

using harness::Case;
using harness::Layout;
using harness::Trial;
using testing::HasSubstr;

class WithState : public Contract {};

std::vector<Kernels> kernels_with_state() {
  std::vector<Kernels> kernels = all_kernels();
  std::erase_if(kernels, [](const Kernels& k) { return k.context.device == Device::cuda(); });
  return kernels;
}

INSTANTIATE_TEST_SUITE_P(On, WithState, testing::ValuesIn(kernels_with_state()),
                         [](const auto& test) { return test.param.name; });

TEST_P(WithState, AnyBatchIsRight) {
  check_property(
      [] { RC_ASSERT(judge(any_sequence_case(dtype()), between(0, 1000)).failure == ""); });
}

TEST_P(WithState, ModelShapes) {
  expect_right(harness::sequence_cases(1));
  expect_right(harness::sequence_cases(5));
}

ConstTensorView slice(ConstTensorView view, std::size_t axis, std::int64_t first,
                      std::int64_t count) {
  view.data = cpu::offset_by(view.data, first * view.strides[axis] * element_size(view.dtype));
  view.shape[axis] = count;
  return view;
}

bool is_per_token(const core::Call& call, std::size_t slot) {
  constexpr std::array names{"x", "q", "k", "v", "g", "beta", "out"};
  return std::ranges::count(names, call.op->tensors[slot].name) != 0;
}

/// Some tokens of one of the call's sequences, as a batch of one with no indices.
core::Call alone(const core::Call& call, const cpu::Sequence& s, std::int64_t first,
                 std::int64_t count) {
  core::Call one = call;
  for (std::size_t slot = 0; slot < call.op->tensors.size(); ++slot) {
    if (!is_per_token(call, slot)) continue;
    one.tensors[slot] =
        slice(slice(ops::as_batch(call, slot), 0, s.row, 1), 1, s.first + first, count);
  }
  const std::size_t state = call.op->slot_of("state");
  if (call.tensors[state]) one.tensors[state] = slice(call[state], 0, s.slot, 1);
  one.tensors[state + 1].reset();
  one.tensors[state + 2].reset();
  static constexpr bool no = false;
  one.tensors[state + 3].reset();
  if (!s.has_state && first == 0) one.tensors[state + 3].emplace(&no, DType::boolean, Dims{1});
  return one;
}

std::vector<cpu::Sequence> sequences_in(const core::Call& call) {
  std::vector<cpu::Sequence> sequences;
  harness::require(
      cpu::read_sequences("", ops::sequences_of(call), ops::as_batch(call, 0).shape, sequences));
  std::erase_if(sequences, [](const cpu::Sequence& s) { return s.slot < 0; });
  return sequences;
}

/// The bits of the sequence's outputs and of its state.
auto results_of(const core::Call& call, const cpu::Sequence& s) {
  const core::Call one = alone(call, s, 0, s.length);
  const std::optional<TensorView> state = ops::sequences_of(one).state;
  return std::pair{bits_of(result_view(one)),
                   state ? bits_of(*state) : std::vector<std::uint32_t>{}};
}

TEST_P(WithState, ASequencesBitsDependOnNothingElse) {
  check_property([] {
    const Case c = any_sequence_case(dtype());
    const Trial together(c);
    const Trial apart(c);
    RC_ASSERT(together.run(context()).ok());
    const Context one_thread{.device = context().device, .threads = 1};
    const bool may_cut = c.op == &ops::causal_conv1d && c.tensors[ops::conv::state];
    for (const cpu::Sequence& s : sequences_in(apart.call())) {
      const std::int64_t cut = may_cut ? between(1, s.length) : s.length;
      RC_ASSERT(api::run(alone(apart.call(), s, 0, cut), one_thread).ok());
      RC_ASSERT(api::run(alone(apart.call(), s, cut, s.length - cut), one_thread).ok());
      RC_ASSERT(results_of(together.call(), s) == results_of(apart.call(), s));
    }
  });
}

void fill(const ConstTensorView& view, double value) {
  for (std::int64_t index = 0; index < harness::row_count(view.shape); ++index) {
    const harness::Row row(view, view.shape, index);
    for (std::int64_t i = 0; i < harness::row_length(view.shape); ++i) {
      harness::write_element(const_cast<void*>(view.data), view.dtype, row.offset(i), value);
    }
  }
}

TEST_P(WithState, NeitherALaterTokenNorAStaleSlotReachesAnOutput) {
  check_property([] {
    const Case c = any_sequence_case(dtype());
    const Trial clean(c);
    const Trial spoilt(c);
    const std::vector<cpu::Sequence> sequences = sequences_in(clean.call());
    Indices kept;
    for (const cpu::Sequence& s : sequences) {
      kept.push_back(between(1, s.length));
      const core::Call late = alone(spoilt.call(), s, kept.back(), s.length - kept.back());
      for (std::size_t slot = 0; slot < c.op->inputs; ++slot) {
        if (is_per_token(late, slot)) fill(late[slot], one_in(2) ? NAN : INFINITY);
      }
      const std::optional<TensorView> state = ops::sequences_of(late).state;
      if (state && !s.has_state) fill(*state, NAN);
    }
    RC_ASSERT(clean.run(context()).ok() && spoilt.run(context()).ok());
    for (std::size_t i = 0; i < kept.size(); ++i) {
      const auto early = [&](const Trial& trial) {
        return bits_of(result_view(alone(trial.call(), sequences[i], 0, kept[i])));
      };
      RC_ASSERT(early(clean) == early(spoilt));
    }
  });
}

TEST_P(WithState, TheConvolutionTakesAnyValue) {
  check_property([] {
    Case c = any_conv_case();
    c.values = harness::Values::extreme;
    RC_ASSERT(judge(c, between(0, 1000)).failure == "");
  });
}

/// One head with a float32 state, and no fused gates.
Trial one_head(DType dtype, std::int64_t tokens, std::int64_t size = 16) {
  const Layout keys{{1, tokens, 1, size}};
  const Layout gates{.shape = {1, tokens, 1}, .dtype = DType::float32};
  Case c(ops::gated_delta_rule, {keys, keys, keys, gates, gates});
  c.dtype = dtype;
  tensor(c, "state") = Layout{.shape = {1, 1, size, size}, .dtype = DType::float32};
  return Trial(c);
}

TEST_P(WithState, TheDeltaRuleHoldsItsBoundAtTheEndsOfItsRange) {
  using namespace ops::delta_rule;
  for (const double decay : {0.0, -1e-7, -0.1, -90.0, -1e30, -double{INFINITY}}) {
    for (const double rate : {0.0, 2.0}) {
      const Trial trial = one_head(dtype(), 1501);
      fill(trial.call()[g], decay);
      fill(trial.call()[beta], rate);
      EXPECT_EQ(trial.run_and_judge(context()).failure, "") << decay << ", " << rate;
    }
  }
  for (const double size : {0.0, 1e-4, 6e4, 4e18, 1e30, 3e38}) {
    if (dtype() == DType::float16 && size > 6e4) break;
    const Trial trial = one_head(dtype(), 9);
    for (const auto slot : {q, k}) fill(slice(trial.call()[slot], 1, 3, 2), size);
    EXPECT_EQ(trial.run_and_judge(context()).failure, "") << size;
  }
}

/// Each token then reflects the state, and nothing damps an error in the key's length.
TEST_P(WithState, TheDeltaRuleHoldsItsBoundForOneKeyRepeated) {
  using namespace ops::delta_rule;
  const Trial trial = one_head(dtype(), 2000, 128);
  for (std::int64_t which = 0; which < 8; ++which) {
    core::Call call = trial.call();
    ConstTensorView key = slice(call[k], 1, which, 2000);
    key.strides[1] = 0;
    call.tensors[k] = key;
    fill(call[g], 0);
    fill(call[beta], 2);
    fill(call[v], 0);
    std::vector<float> before(128 * 128);
    std::copy_n(static_cast<const float*>(call[state].data), before.size(), before.begin());
    ASSERT_TRUE(succeeds(api::run(call, context())));
    core::Call old = call;
    old.tensors[state] = ConstTensorView{before.data(), DType::float32, call[state].shape};
    EXPECT_EQ(harness::delta_rule_reference.judge(old, call).failure, "");
  }
}

TEST_P(WithState, ANanInAFloat32StateSurvivesRounding) {
  using namespace ops::delta_rule;
  for (const std::int64_t tokens : {1, 5}) {
    const Trial trial = one_head(dtype(), tokens);
    *static_cast<std::uint32_t*>(trial.call().writable(state).data) = 0x7FFFFFFF;
    EXPECT_EQ(trial.run_and_judge(context()).failure, "");
    EXPECT_TRUE(std::isnan(harness::read_element(trial.call()[out].data, dtype(), 0)));
  }
}

TEST(Sequences, TheReferencesFindAWrongOutputAndAWrongState) {
  for (Case c : harness::sequence_cases(2)) {
    const std::size_t state = c.op->slot_of("state");
    c.tensors[state].value().shape[0] = 2;  // NOLINT(bugprone-unchecked-optional-access)
    const auto failure = [&](std::size_t slot, std::int64_t first) {
      const Trial trial(c);
      const auto run_and_spoil = [&] {
        harness::require(trial.run());
        fill(slice(trial.call()[slot], 0, first, 1), 0.5);
      };
      return trial.judge(run_and_spoil).failure;
    };
    EXPECT_THAT(failure(c.op->inputs, 0), HasSubstr(" is 0.5"));
    EXPECT_THAT(failure(state, 0), HasSubstr("state is 0.5"));
    EXPECT_THAT(failure(state, 1), HasSubstr("slot 1 of state has changed"));
  }
}

TEST(Sequences, WorkedExamples) {
  const auto floats = [](const std::vector<double>& values, const Dims& shape) {
    return Tensor(DType::float32, values, shape);
  };
  Tensor x = floats({1, 2, 3}, {1, 3, 1});
  Tensor y = floats({7, 7, 7}, {1, 3, 1});
  Tensor past = floats({5}, {1, 1, 1});
  ASSERT_TRUE(succeeds(causal_conv1d({x.view(), floats({10, 1}, {1, 2}).view()}, y.view(),
                                     {past.view()}, Activation::none)));
  EXPECT_THAT(y.values(), testing::ElementsAre(51, 12, 23));
  EXPECT_THAT(past.values(), testing::ElementsAre(3));

  Tensor key = floats({1, 0}, {1, 1, 1, 2});
  Tensor value = floats({6}, {1, 1, 1, 1});
  Tensor state = floats({2, 3}, {1, 1, 2, 1});
  ASSERT_TRUE(
      succeeds(gated_delta_rule({floats({1, 1}, {1, 1, 1, 2}).view(), key.view(), value.view(),
                                 floats({0}, {1, 1, 1}).view(), floats({0.5}, {1, 1, 1}).view()},
                                value.view(), {state.view()}, {.scale = 2, .l2norm = false})));
  EXPECT_THAT(state.values(), testing::ElementsAre(4, 3));
  EXPECT_THAT(value.values(), testing::ElementsAre(14));
}

TEST(Sequences, BadIndicesAreRefusedBeforeAnyWrite) {
  const std::vector<std::tuple<std::int64_t, Indices, Indices, std::string>> mistakes{
      {6, {1, 3, 6}, {0, 1}, "offsets[0] is 1; expected 0"},
      {6, {0, 4, 3}, {0, 1}, "offsets[2] is 3; expected from 4"},
      {6, {0, 3, 7}, {0, 1}, "offsets[2] is 7"},
      {0, {0, 0, 1}, {0, 1}, "offsets[2] is 1"},
      {6, {0, 3, 6}, {0, 3}, "slots[1] is 3; expected less than 3"},
      {6, {0, 3, 6}, {2, 2}, "slots has 2 twice"}};
  for (const auto& [tokens, offsets, slots, message] : mistakes) {
    const Layout keys{{tokens, 1, 4}};
    const Layout gates{{tokens, 1}};
    Case conv(ops::causal_conv1d, {Layout{{tokens, 4}}, Layout{{4, 2}}, {}, Layout{{3, 1, 4}}});
    Case rule(ops::gated_delta_rule,
              {keys, keys, keys, gates, gates, {}, {}, Layout{{3, 1, 4, 4}}});
    for (Case* c : {&conv, &rule}) {
      tensor(*c, "offsets") = harness::of_indices(offsets);
      tensor(*c, "slots") = harness::of_indices(slots);
      const Trial trial(*c);
      const auto written = [&] {
        return std::pair{bits_of(result_view(trial.call())),
                         bits_of(trial.call()[c->op->slot_of("state")])};
      };
      const auto before = written();
      EXPECT_THAT(trial.run().message(), HasSubstr(message));
      EXPECT_EQ(written(), before);
    }
  }
}

TEST(Sequences, CudaRefusesInWords) {
  for (const Case& c : harness::sequence_cases(1)) {
    EXPECT_THAT(Trial(c).run({Device::cuda()}).message(), HasSubstr("which has no kernel for it"));
  }
}

}  // namespace
}  // namespace fusedops::tests
