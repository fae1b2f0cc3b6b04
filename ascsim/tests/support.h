// For tests whose kernels are lambdas. Most files here are compiled once for each architecture, and
// all are linked into one program.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <bit>
#include <cstring>
#include <functional>
#include <numeric>
#include <tuple>
#include <vector>

#include "ascsim/ascsim.h"
#include "tikicpulib.h"

#if __NPU_ARCH__ == 2201
#define ARCH_TEST(Suite, Name) TEST(Sim2201##Suite, Name)
#else
#define ARCH_TEST(Suite, Name) TEST(Sim3510##Suite, Name)
#endif

// These mark the calls that a finding must point to.
#define FAULTY(...) (::kit::faulty_line = __LINE__, __VA_ARGS__)
#define OTHER(...) (::kit::other_line = __LINE__, __VA_ARGS__)

namespace kit {  // NOLINT(modernize-concat-nested-namespaces): the inner one is a macro.
inline namespace ASCSIM_ARCH {

using namespace AscendC;
using ascsim::Kind;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;

constexpr bool is_2201 = __NPU_ARCH__ == 2201;
constexpr const char* chip = is_2201 ? "910b" : "950";

inline std::atomic<int> faulty_line;
inline std::atomic<int> other_line;

// Global memory that the host has written.
template <typename T>
class Gm {
 public:
  explicit Gm(std::size_t size) : size_(size), data_(static_cast<T*>(GmAlloc(size * sizeof(T)))) {
    std::memset(static_cast<void*>(data_), 0, size * sizeof(T));
  }
  explicit Gm(const std::vector<T>& values) : Gm(values.size()) {
    std::copy(values.begin(), values.end(), data_);
  }
  Gm(const Gm&) = delete;
  Gm& operator=(const Gm&) = delete;
  ~Gm() { GmFree(data_); }

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::vector<T> values() const { return {data_, data_ + size_}; }
  [[nodiscard]] GlobalTensor<T> at(std::size_t offset = 0) const {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_);
    return tensor[offset];
  }

 private:
  std::size_t size_;
  T* data_;
};

template <typename T>
std::vector<T> counting(int count, int first = 0) {
  std::vector<T> values;
  values.reserve(count);
  for (int i = 0; i < count; ++i) values.push_back(static_cast<T>(first + i));
  return values;
}

// The tensors of a test kernel lie in slots of 8 KB.
template <typename T>
LocalTensor<T> slot(uint32_t index, uint32_t size = 8192 / sizeof(T)) {
  return LocalTensor<T>(TPosition::VECCALC, index * 8192, size);
}

// Writes the values, and waits for everything.
template <typename T>
LocalTensor<T> slot_of(uint32_t index, const std::vector<T>& values) {
  const LocalTensor<T> tensor = slot<T>(index);
  for (uint32_t i = 0; i < values.size(); ++i) tensor.SetValue(i, values[i]);
  PipeBarrier<PIPE_ALL>();
  return tensor;
}

// Waits for everything, and reads the values.
template <typename T>
std::vector<T> read(const LocalTensor<T>& tensor, uint32_t count) {
  PipeBarrier<PIPE_ALL>();
  std::vector<T> values;
  values.reserve(count);
  for (uint32_t i = 0; i < count; ++i) values.push_back(tensor.GetValue(i));
  PipeBarrier<PIPE_ALL>();
  return values;
}

template <HardEvent event>
void sync() {
  SetFlag<event>(EVENT_ID0);
  WaitFlag<event>(EVENT_ID0);
}

// Starts the kernel as every kernel without a TPipe must start.
inline ascsim::Report run(const std::function<void()>& kernel, int blocks = 1,
                          const ascsim::Options& options = {}) {
  return ascsim::launch(chip, options, blocks, [&] {
    InitSocState();
    kernel();
  });
}

inline void run_clean(const std::function<void()>& kernel, int blocks = 1,
                      const ascsim::Options& options = {}) {
  EXPECT_EQ(to_string(run(kernel, blocks, options)), "");
}

// kernel(false) has a fault of this kind at the marked lines, and kernel(true) has none.
inline ascsim::Finding expect_twins(Kind kind, const std::function<void(bool mended)>& kernel,
                                    int blocks = 1, const ascsim::Options& options = {},
                                    bool is_warning = false) {
  run_clean([&] { kernel(true); }, blocks, options);
  faulty_line = other_line = 0;
  const ascsim::Report report = run([&] { kernel(false); }, blocks, options);
  SCOPED_TRACE(to_string(report));
  EXPECT_EQ(report.ok(), is_warning);
  EXPECT_FALSE(report.findings.empty());
  if (report.findings.empty()) return {};
  const ascsim::Finding& finding = report.findings.front();
  EXPECT_STREQ(name_of(finding.kind), name_of(kind));
  EXPECT_THAT(finding.where.file, testing::EndsWith("_test.cpp"));
  EXPECT_EQ(finding.where.line, faulty_line);
  if (other_line != 0) {
    EXPECT_EQ(finding.other.value_or(ascsim::Location{}).line, other_line);
  }
  return finding;
}

// The same for a fault that is only a warning.
inline ascsim::Finding expect_warned_twins(Kind kind,
                                           const std::function<void(bool mended)>& kernel) {
  return expect_twins(kind, kernel, 1, {}, true);
}

using Floats = std::vector<float>;

// The first `count` elements that call(dst, sources...) leaves in dst.
template <typename To, typename Function, typename... From>
std::vector<To> result_of(uint32_t count, Function call, const std::vector<From>&... sources) {
  std::vector<To> result;
  run_clean([&] {
    TPipe pipe;
    TBuf<> slots;
    pipe.InitBuffer(slots, 8 * 8192);
    [[maybe_unused]] auto next = [index = 0U]() mutable { return ++index; };
    std::apply(call, std::tuple<LocalTensor<To>, LocalTensor<From>...>{
                         slot<To>(0), slot_of(next(), sources)...});
    result = read(slot<To>(0), count);
  });
  return result;
}

inline auto are_near(const Floats& expected, float error) {
  return testing::Pointwise(testing::FloatNear(error), expected);
}

}  // namespace ASCSIM_ARCH
}  // namespace kit
