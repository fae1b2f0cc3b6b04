#include "machine/printer.h"

#include <fmt/args.h>
#include <fmt/printf.h>

#include <cstdio>
#include <stdexcept>

#include "ascsim/detail/control.h"
#include "machine/core.h"

namespace ascsim::detail {
namespace {

void emit(const std::string& text) {
  if (text.empty()) return;
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace

void Printer::print(int block, const std::string& text) {
  const std::scoped_lock lock(mutex_);
  if (block == next_) return emit(text);
  held_[block].text += text;
}

void Printer::finish(int block) {
  const std::scoped_lock lock(mutex_);
  held_[block].finished = true;
  while (held_[next_].finished) {
    held_.erase(next_);
    emit(held_[++next_].text);
  }
}

void print(const char* format, std::initializer_list<PrintArgument> arguments) {
  fmt::dynamic_format_arg_store<fmt::printf_context> store;
  for (const PrintArgument& argument : arguments) {
    std::visit([&](auto value) { store.push_back(value); }, argument);
  }
  std::string text;
  try {
    text = fmt::vsprintf(fmt::string_view(format), fmt::printf_args(store));
  } catch (const fmt::format_error& error) {
    throw std::invalid_argument(
        fmt::format("printf(\"{}\") does not match its arguments: {}", format, error.what()));
  }
  // Host code that says `using namespace AscendC` comes here too.
  if (Core* core = Core::current()) return core->launch.printer.print(core->index, text);
  emit(text);
}

}  // namespace ascsim::detail
