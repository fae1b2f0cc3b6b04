// cuda_check [N]: the table of cases, or one in N, on the current GPU. It exits with 1 if anything
// failed.

#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>

#include "harness/device/gpu.h"
#include "tests/device/report.h"

int main(int argc, char** argv) try {
  const int one_in = argc > 1 ? std::max(1, std::stoi(argv[1])) : 1;
  return fusedops::tests::report_cases(fusedops::harness::Gpu(), {.one_in = one_in}) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
