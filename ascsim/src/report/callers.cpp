#include "report/callers.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <sstream>
#include <string>
#include <utility>

namespace ascsim::detail {
namespace {

// Without a shell, since an argument is the path of the user's program.
std::string output_of(std::vector<std::string> command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return "";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::string output;
  std::array<char, 4096> piece{};
  for (ssize_t got = 0; (got = read(ends[0], piece.data(), piece.size())) > 0;) {
    output.append(piece.data(), got);
  }
  close(ends[0]);
  if (error == 0) waitpid(child, nullptr, 0);
  return output;
}

// "void Kernel<float>::Process(int)" becomes "Kernel::Process".
std::string plain_name(std::string_view signature) {
  std::string name;
  int depth = 0;
  for (const char c : signature) {
    if (c == '<' || c == '(') ++depth;
    if (depth == 0) name += c;
    if ((c == '>' || c == ')') && depth > 0) --depth;
  }
  if (name.ends_with(" const")) name.resize(name.size() - 6);
  name.erase(0, name.rfind(' ') + 1);
  return name.erase(0, name.find_first_not_of(':'));
}

// Inlined functions give one address several.
void add_frames(const char* object, const std::vector<std::string>& addresses,
                std::vector<Location>& frames) {
  // The program itself has no name in the loader's list.
  std::error_code no_frames;
  std::vector<std::string> command{
      "addr2line", "-Cfie",
      *object != 0 ? object : std::filesystem::read_symlink("/proc/self/exe", no_frames)};
  command.insert(command.end(), addresses.begin(), addresses.end());
  std::istringstream lines(output_of(std::move(command)));
  for (std::string function, place; getline(lines, function) && getline(lines, place);) {
    const std::size_t colon = place.rfind(':');
    int line = 0;
    std::istringstream(place.substr(colon + 1)) >> line;
    if (line > 0) frames.push_back({place.substr(0, colon), line, plain_name(function)});
  }
}

bool is_the_kernels(const Location& frame) {
  return !frame.call.starts_with("std::") &&
         std::ranges::none_of(
             std::array{"include/ascsim/", "ascsim/src/", "/include/c++/", "<generated>"},
             [&](const char* part) { return frame.file.find(part) != std::string::npos; });
}

}  // namespace

std::vector<void*> capture_stack(const void* outer) {
  struct Walk {
    std::uintptr_t end;
    std::vector<void*> stack;
  } walk{reinterpret_cast<std::uintptr_t>(outer), {}};
  const auto visit = [](_Unwind_Context* frame, void* state) {
    auto& [end, stack] = *static_cast<Walk*>(state);
    if (_Unwind_GetCFA(frame) > end) return _URC_END_OF_STACK;
    stack.push_back(
        reinterpret_cast<void*>(_Unwind_GetIP(frame)));  // NOLINT(performance-no-int-to-ptr)
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(visit, &walk);
  return walk.stack;
}

std::vector<Location> callers_of(const Location& call, const std::vector<void*>& stack) {
  std::vector<Location> frames;
  const link_map* object = nullptr;
  std::vector<std::string> addresses;
  for (void* const address : stack) {
    Dl_info info{};
    void* found = nullptr;
    if (dladdr1(address, &info, &found, RTLD_DL_LINKMAP) == 0) continue;
    if (found != object && object != nullptr) {
      add_frames(object->l_name, std::exchange(addresses, {}), frames);
    }
    object = static_cast<const link_map*>(found);
    // One byte back is within the call, where the return address may be on the next line.
    addresses.push_back(
        fmt::format("{:#x}", reinterpret_cast<ElfW(Addr)>(address) - object->l_addr - 1));
  }
  if (object != nullptr) add_frames(object->l_name, addresses, frames);

  std::erase_if(frames, [](const Location& frame) { return !is_the_kernels(frame); });
  for (Location& frame : frames) frame.core = call.core;
  return frames;
}

}  // namespace ascsim::detail
