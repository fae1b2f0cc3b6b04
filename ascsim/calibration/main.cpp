// calibrate_ARCH: prints the fitted constants as CSV.
// calibrate_ARCH SHRINK [CONSTANT=VALUE | ID]...: prints the modelled times of those rows as CSV.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>

#include "fitted.h"
#include "rows.h"

namespace calibration {
namespace {

using ascsim::Timing;

Timing time(const Row& row, const decltype(Row::kernel)& kernel) {
  ascsim::Options options = row.options;
  options.checks = false;  // Several of the kernels race on purpose.
  options.timing = true;
  options.threads = 1;
  // The values do not matter, and most pages are never written.
  const std::size_t bytes = row.bytes;
  const std::unique_ptr<void, decltype(&std::free)> memory(std::calloc(3, bytes), std::free);
  auto* const x = static_cast<uint8_t*>(memory.get());
  options.buffers = {{x, bytes}, {x + bytes, bytes}, {x + 2 * bytes, bytes}};
  set_l2_share(__NPU_ARCH__, 1.0 / row.shrink);
  const ascsim::Report report =
      ascsim::launch(row.chip, options, row.blocks, kernel, x, x + bytes, x + 2 * bytes);
  if (!report.timing) throw std::runtime_error(to_string(report));
  return *report.timing;
}

void print(const Row& row) {
  const Timing timing = time(row, row.kernel);
  const Timing empty = time({"", row.blocks, 0, {}, 1, row.options, row.chip}, [](auto...) {});
  fmt::print("{},{}", row.id, name_of(timing.bound));
  for (const auto us : {&Timing::task_us, &Timing::vec_us, &Timing::scalar_us, &Timing::mte2_us,
                        &Timing::mte3_us}) {
    fmt::print(",{}", empty.*us + (timing.*us - empty.*us) * row.shrink);
  }
  fmt::print("\n");
}

std::vector<Rows> all_rows(int shrink) {
  return {
      add_rows(shrink), copy_rows(shrink), nd2nz_rows(shrink),
#if __NPU_ARCH__ == 2201
      bank_rows(),      repeated_rows(),
#else
      gelu_rows(shrink), rms_quant_rows(shrink), softmax_rows(),     softmax_story_rows(),
#endif
  };
}

}  // namespace
}  // namespace calibration

int main(int argc, char** argv) try {
  using namespace calibration;
  const std::vector<Fitted> constants = fitted_constants(__NPU_ARCH__);
  if (argc == 1) {
    fmt::print("name,value,guess,kind\n");
    for (const Fitted& c : constants) {
      fmt::print("{},{},{},{}\n", c.name, *c.value, c.guess, c.kind);
    }
    return 0;
  }
  const std::vector<std::string> words(argv + 2, argv + argc);
  for (const Fitted& constant : constants) {
    const std::string prefix = std::string(constant.name) + '=';
    for (const std::string& word : words) {
      if (word.starts_with(prefix)) *constant.value = std::stod(word.substr(prefix.size()));
    }
  }
  fmt::print("id,bound,task_us,vec_us,scalar_us,mte2_us,mte3_us\n");
  for (const Rows& rows : all_rows(std::stoi(argv[1]))) {
    for (const Row& row : rows) {
      if (std::ranges::find(words, row.id) != words.end()) print(row);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
