#include "fusedops/device.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cctype>
#include <charconv>
#include <utility>

#include "ascsim/ascsim.h"

namespace fusedops {
namespace {

/// The names of the simulated chips, in the order of `ascsim::chips()`.
const std::vector<std::string>& chips() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    for (const ascsim::Chip& chip : ascsim::chips()) {
      all.push_back(fmt::format("sim:{}", chip.name));
    }
    return all;
  }();
  return names;
}

/// Families, product lines and part numbers, with the chip that stands for each.
constexpr std::array<std::pair<std::string_view, std::string_view>, 9> aliases{{
    {"910b", "910b3"},
    {"a2", "910b3"},
    {"910c", "91093"},
    {"a3", "91093"},
    {"9109382", "91093"},
    {"950", "950pr"},
    {"a5", "950pr"},
    {"950pr9589", "950pr"},
    {"950dt9581", "950dt"},
}};

/// In lower case, and without any of the characters in `dropped`.
std::string simplified(std::string_view text, std::string_view dropped) {
  std::string simple;
  for (const char c : text) {
    if (dropped.find(c) != std::string_view::npos) continue;
    simple += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return simple;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// The position in `chips`.
std::optional<int> find_chip(std::string_view name) {
  const std::string simple = simplified(name, "_-");
  std::string_view text = simple;
  take_prefix(text, "sim:");
  take_prefix(text, "ascend");
  for (const auto& [alias, chip] : aliases) {
    if (text == alias) text = chip;
  }
  for (std::size_t i = 0; i < chips().size(); ++i) {
    if (simplified(chips()[i], "_") == fmt::format("sim:{}", text)) return static_cast<int>(i);
  }
  return std::nullopt;
}

/// N for `kind:N`, and -1 for `kind` alone.
std::optional<int> find_index(std::string_view text, std::string_view kind) {
  if (text == kind) return -1;
  if (!take_prefix(text, kind) || !take_prefix(text, ":")) return std::nullopt;
  int index = -1;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), index);
  if (read.ptr != text.data() + text.size() || index < 0) return std::nullopt;
  return index;
}

}  // namespace

Status Device::parse(std::string_view name, Device& device) {
  const std::string text = simplified(name, " \t\r\n");
  if (text == "cpu" || text == "cpu:0") {
    device = {};
  } else if (const std::optional<int> gpu = find_index(text, "cuda")) {
    device = of_kind(DeviceKind::cuda, *gpu);
  } else if (const std::optional<int> npu = find_index(text, "npu")) {
    device = of_kind(DeviceKind::npu, *npu);
  } else if (const std::optional<int> chip = find_chip(text)) {
    device = of_kind(DeviceKind::sim, *chip);
  } else {
    return {StatusCode::invalid_argument,
            fmt::format("device is '{}'; expected one of cpu, cuda, cuda:N, npu, npu:N, {}", name,
                        fmt::join(chips(), ", "))};
  }
  return {};
}

const char* Device::spelling() const {
  if (kind_ == DeviceKind::sim) return chips()[static_cast<std::size_t>(unit_)].c_str();
  if (kind_ == DeviceKind::npu) return "npu";
  return kind_ == DeviceKind::cpu ? "cpu" : "cuda";
}

}  // namespace fusedops
