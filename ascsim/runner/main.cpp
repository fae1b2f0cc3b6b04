#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <fstream>
#include <iostream>

#include "runner.h"

namespace ascsim::runner {

void* find_symbol(const std::string& library, const char* name) {
  void* const handle = dlopen(library.c_str(), RTLD_NOW);
  void* const symbol = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (symbol == nullptr) throw std::runtime_error(dlerror());  // NOLINT(concurrency-mt-unsafe)
  return symbol;
}

host::Registries load_host_code(const std::string& library) {
  host::Registries registries{};
  reinterpret_cast<decltype(&host::ascsim_registries)>(find_symbol(library, "ascsim_registries"))(
      &registries);
  return registries;
}

namespace {

// It ends with its parent, leaves no core file, and is the first to go if memory runs out.
void be_expendable() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  std::ofstream("/proc/self/oom_score_adj") << 1000;
}

Json answer(const Json& request) {
  const std::map<std::string, Json (*)(const Json&)> tasks{
      {"describe", describe}, {"plan", plan}, {"launch", launch}};
  try {
    return tasks.at(request.at("task"))(request);
  } catch (const std::exception& error) {
    return {{"error", error.what()}};
  }
}

}  // namespace
}  // namespace ascsim::runner

int main() try {
  using ascsim::runner::Json;
  ascsim::runner::be_expendable();
  ascsim::runner::keep_last_words();
  const Json reply = ascsim::runner::answer(Json::parse(std::ifstream("request")));
  std::ofstream file("reply");
  file << reply.dump(-1, ' ', false, Json::error_handler_t::replace) << std::flush;
  return file ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
