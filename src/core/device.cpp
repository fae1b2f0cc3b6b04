#include "fusedops/device.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>

namespace fusedops {
namespace {

constexpr std::array chips = {"sim:910b1",  "sim:910b2", "sim:910b3", "sim:910b4",
                              "sim:910_93", "sim:950pr", "sim:950dt"};

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

}  // namespace

Status Device::parse(std::string_view name, Device& device) {
  std::string lower(name);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));

  std::string_view text = lower;
  if (text == "cpu" || text == "cuda") {
    device.kind_ = text == "cpu" ? DeviceKind::cpu : DeviceKind::cuda;
    device.unit_ = 0;
    return {};
  }
  if (text == "npu") {
    device = npu();
    return {};
  }
  if (take_prefix(text, "sim:")) {
    take_prefix(text, "ascend");
    if (text == "910b") text = "910b3";
    if (text == "950") text = "950pr";
    if (const auto* chip = std::find(chips.begin(), chips.end(), "sim:" + std::string(text));
        chip != chips.end()) {
      device.kind_ = DeviceKind::sim;
      device.unit_ = static_cast<int>(chip - chips.begin());
      return {};
    }
  }
  return {StatusCode::invalid_argument,
          fmt::format("device is '{}'; expected one of cpu, cuda, npu, {}", name,
                      fmt::join(chips, ", "))};
}

const char* Device::spelling() const {
  if (kind_ == DeviceKind::sim) return chips[static_cast<std::size_t>(unit_)];
  if (kind_ == DeviceKind::npu) return "npu";
  return kind_ == DeviceKind::cpu ? "cpu" : "cuda";
}

}  // namespace fusedops
