// Not for users: nothing in ascsim::detail is kept from one release to the next.
#pragma once

#include <cstdint>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "ascsim/detail/export.h"

namespace ascsim::detail {

struct Kernel {
  std::int64_t blocks;
  std::function<void()> body;
  std::vector<const void*> arguments;  // Null for those that are not pointers.
};

template <typename... Args>
std::vector<const void*> pointers(const Args&... args) {
  [[maybe_unused]] const auto pointer = [](const auto& arg) -> const void* {
    using Arg = std::decay_t<decltype(arg)>;
    if constexpr (std::is_pointer_v<Arg> && std::is_convertible_v<Arg, const void*>) return arg;
    return nullptr;
  };
  return {pointer(args)...};
}

ASCSIM_API void* gm_alloc(std::size_t bytes);
ASCSIM_API void gm_free(void* data);
// Where each run of bytes that were never written begins and ends, in memory from gm_alloc.
ASCSIM_API std::vector<std::pair<std::int64_t, std::int64_t>> gm_unwritten(const void* data,
                                                                           std::size_t bytes);
ASCSIM_API void set_tiling_key(std::uint64_t key);
ASCSIM_API void run_or_exit(int arch, const char* name, const Kernel& kernel);

template <typename Function, typename... Args>
void run_kernel(int arch, const char* name, Function kernel, std::int64_t blocks, Args... args) {
  run_or_exit(arch, name, {blocks, [&] { kernel(args...); }, pointers(args...)});
}

}  // namespace ascsim::detail
