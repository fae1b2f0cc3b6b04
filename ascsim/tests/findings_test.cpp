// What a finding tells, and how one is left out. This file has line tables.

#include <filesystem>
#include <fstream>

#include "lib/matmul_intf.h"
#include "support.h"

namespace {

using namespace kit;
using ascsim::Severity;

int buffer_line = 0;
int caller_line = 0;

template <typename T>
struct Doubler {
  Doubler() { (buffer_line = __LINE__, pipe.InitBuffer(buffer, 64)); }
  void fill(int count) { FAULTY(Duplicate(buffer.Get<T>(), T{2}, count)); }
  void process(int count) { (caller_line = __LINE__, fill(count)); }

  TPipe pipe;
  TBuf<> buffer;
};

void overrun() { Doubler<float>().process(17); }

TEST(SimFindings, HaveTheirCallersAndTheLineThatMadeTheBuffer) {
  const ascsim::Report report = run(overrun);
  ASSERT_EQ(report.findings.size(), 1U);
  const ascsim::Finding& finding = report.findings[0];
  EXPECT_EQ(finding.buffer.value_or(ascsim::Location{}).line, buffer_line);
  ASSERT_GE(finding.callers.size(), 3U) << to_string(finding);
  EXPECT_EQ(finding.callers[0].line, faulty_line);
  EXPECT_THAT(finding.callers[1].call, testing::EndsWith("process"));
  EXPECT_EQ(finding.callers[1].line, caller_line);
  EXPECT_EQ(finding.callers[2].call, "overrun");
  EXPECT_THAT(to_string(finding), HasSubstr("    in overrun at "));
  EXPECT_THAT(to_string(finding), HasSubstr("the buffer is from this InitBuffer"));
}

// Reads a tensor that it has freed, after another has been given its buffer if `is_reused`.
void read_freed(bool is_reused) {
  TPipe pipe;
  TQue<TPosition::VECCALC, 1> queue;
  pipe.InitBuffer(queue, 1, 32);
  const LocalTensor<float> first = queue.AllocTensor<float>();
  first.SetValue(0, 1);
  queue.FreeTensor(first);
  if (is_reused) queue.AllocTensor<float>().SetValue(0, 2);
  std::ignore = first.GetValue(0);
}

TEST(SimFindings, AWarningLeavesTheLaunchGoodAndTimed) {
  const ascsim::Report warned = run([] { read_freed(false); }, 1, {.timing = true});
  EXPECT_THAT(to_string(warned), HasSubstr("warning: [use-after-free]"));
  EXPECT_TRUE(warned.ok());
  EXPECT_TRUE(warned.timing);

  const ascsim::Report failed = run([] { read_freed(true); }, 1, {.timing = true});
  EXPECT_THAT(to_string(failed), HasSubstr("error: [use-after-free]"));
  EXPECT_FALSE(failed.ok());
  EXPECT_FALSE(failed.timing);
}

TEST(SimFindings, AGatherInPlaceIsAnErrorOnlyIfItChangesWhatItReads) {
  const auto gather = [](const std::vector<uint32_t>& offsets) {
    return run(
        [&] { Gather(slot_of(0, counting<float>(4)), slot<float>(0), slot_of(1, offsets), 0, 4); });
  };
  EXPECT_EQ(gather({0, 0, 8, 8}).findings.at(0).severity, Severity::warning);
  EXPECT_EQ(gather({4, 0, 8, 8}).findings.at(0).severity, Severity::error);
}

ascsim::Report with_suppressions(const std::string& text,
                                 const std::function<void()>& kernel = overrun) {
  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  const std::string path = testing::TempDir() + name + std::to_string(getpid());
  std::ofstream(path) << text;
  const std::shared_ptr<void> remover(nullptr, [&](void*) { std::filesystem::remove(path); });
  return run(kernel, 1, {.suppressions_file = path, .timing = true});
}

TEST(SimSuppressions, MatchAKindAndAnyLineOfTheChain) {
  std::ignore = run(overrun);
  const std::string at_fault = "findings_test.cpp:" + std::to_string(faulty_line);
  for (const std::string& text :
       {"out-of-bounds " + at_fault, "* tests/findings_test.cpp:" + std::to_string(caller_line),
        std::string("* *_test.cpp"),
        "\xEF\xBB\xBF# known\r\n\r\n  [Out-Of-Bounds]\t" + at_fault + ":  # why \r\n"}) {
    const ascsim::Report report = with_suppressions(text);
    EXPECT_EQ(to_string(report), "ascsim: 1 suppressed\n") << text;
    EXPECT_TRUE(report.timing);
  }
  for (const std::string& text : {"race " + at_fault, "* " + at_fault + "0",
                                  std::string("* dings_test.cpp"), std::string()}) {
    EXPECT_FALSE(with_suppressions(text).ok()) << text;
  }
}

TEST(SimSuppressions, CannotHideWhatStoppedACore) {
  EXPECT_FALSE(with_suppressions("* *", [] { Trap(); }).ok());
}

TEST(SimSuppressions, AWrongFileIsRefusedWithItsLine) {
  using testing::ThrowsMessage;
  const auto refused = [](const std::string& text, const char* message) {
    EXPECT_THAT([&] { with_suppressions(text); },
                ThrowsMessage<std::invalid_argument>(HasSubstr(message)));
  };
  refused("\nraces a.cpp", ":2: the kind is 'races'");
  refused("race", ":1: expected KIND FILE");
  refused("race a.cpp:1x", ":1: expected KIND FILE");
  refused(std::string("\xFF\xFEr\0a\0", 6), "UTF-8");
  EXPECT_THAT(
      [] { std::ignore = run([] {}, 1, {.suppressions_file = "absent"}); },
      ThrowsMessage<std::invalid_argument>(HasSubstr("cannot read the suppressions in absent")));
}

void simt_function(float* /*unused*/) { std::ignore = Simt::GetThreadIdx(); }

TEST(SimUnsimulated, StopsAKernelOnlyWhenItGetsThere) {
  const auto expect_stop = [](const char* name, const std::function<void()>& call) {
    bool went_on = false;
    const auto kernel = [&](bool mended) {
      if (mended) return;
      call();
      went_on = true;
    };
    EXPECT_EQ(expect_twins(Kind::unsimulated, kernel).where.call, name);
    EXPECT_FALSE(went_on);
    EXPECT_FALSE(run([&] { kernel(false); }, 1, {.checks = false}).ok());
  };
  expect_stop("Mmad", [] {
    FAULTY(Mmad(slot<float>(0), slot<half>(1), slot<half>(2), MmadParams(16, 16, 16)));
  });
  expect_stop("a SIMT function", [] { FAULTY(asc_vf_call<simt_function>(dim3(32), nullptr)); });
  expect_stop("GetSystemCycle", [] { FAULTY(GetSystemCycle()); });
  expect_stop("InitBuffer of the cube", [] {
    TQue<TPosition::A1, 1> queue;
    FAULTY(TPipe().InitBuffer(queue, 1, 32));
  });
  expect_stop("IterateAll", [] {
    using Matrix = MatmulType<TPosition::GM, CubeFormat::ND, half>;
    FAULTY(Matmul<Matrix, Matrix, Matrix>().IterateAll<true>(GlobalTensor<half>()));
  });
}

}  // namespace
