// calibrate_ARCH PROFILE [ID...]: appends to PROFILE the modelled times of those rows, or of all.

#include <algorithm>
#include <cstdio>
#include <exception>
#include <span>

#include "ascsim/ascsim.h"
#include "rows.h"

namespace calibration {
namespace {

void run(const Row& row, const char* profile) {
  // Several of the kernels race on purpose.
  ascsim::Options options{.checks = false, .profile_file = profile, .name = row.id};
  std::vector<std::vector<uint8_t>> buffers(3, std::vector<uint8_t>(row.bytes));
  for (const auto& buffer : buffers) options.buffers.push_back({buffer.data(), buffer.size()});
  const ascsim::Report report =
      ascsim::launch(row.chip, options, row.blocks, row.kernel, buffers[0].data(),
                     buffers[1].data(), buffers[2].data());
  if (!report.ok()) throw std::runtime_error(to_string(report));
}

}  // namespace
}  // namespace calibration

int main(int argc, char** argv) try {
  using namespace calibration;
  if (argc < 2) throw std::invalid_argument("expected the name of a profile to write");
  const std::span ids(argv + 2, argv + argc);
#if __NPU_ARCH__ == 2201
  const auto kernels = {add_rows(), copy_rows(), bank_rows()};
#else
  const auto kernels = {add_rows(), copy_rows(), gelu_rows(), softmax_rows()};
#endif
  for (const Rows& rows : kernels) {
    for (const Row& row : rows) {
      if (ids.empty() || std::ranges::find(ids, row.id) != ids.end()) run(row, argv[1]);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
