// The chip, as tiling sees it.
#pragma once

#include <cstdint>
#include <string>

// NOLINTBEGIN(readability-enum-initial-value, readability-convert-member-functions-to-static): as
// in CANN.
// clang-format off
enum class NpuArch : std::uint16_t {
  DAV_1001 = 1001, DAV_2002 = 2002, DAV_2201 = 2201, DAV_3002 = 3002, DAV_3003 = 3003,
  DAV_3113 = 3113, DAV_3510 = 3510, DAV_5102 = 5102, DAV_RESV = 0xFFFF,
};

namespace platform_ascendc {
enum class CoreMemType : std::uint8_t { L0_A, L0_B, L0_C, L1, L2, UB, HBM };
enum class ReservedSize : std::uint8_t { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion : std::uint8_t {
  ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55, ASCEND310, ASCEND610,
  ASCEND910_93, MC62, KIRINX90, KIRIN9030, ASCEND350, RESERVED_VERSION, ASCEND910_95 = ASCEND950,
};
}  // namespace platform_ascendc
// clang-format on

namespace fe {

using LocalMemType = platform_ascendc::CoreMemType;

struct PlatFormInfos {
  [[nodiscard]] std::uint32_t GetCoreNum() const { return vector_cores; }
  [[nodiscard]] std::uint32_t GetCoreNumByType(const std::string& type) const {
    return type == "VectorCore" ? vector_cores : vector_cores / 2;
  }
  void GetLocalMemSize(LocalMemType memory, std::uint64_t& bytes) const {
    switch (memory) {
      case LocalMemType::UB: bytes = ub_bytes; break;
      case LocalMemType::L2: bytes = l2_bytes; break;
      default: bytes = 0;  // The cube's buffers are not there.
    }
  }
  bool GetPlatformRes(const std::string& /*section*/, const std::string& key,
                      std::string& value) const {
    if (key == "Short_SoC_version") return value = short_name, true;
    if (key == "NpuArch") return value = std::to_string(static_cast<int>(arch)), true;
    return false;
  }
  bool GetPlatformResWithLock(const std::string& section, const std::string& key,
                              std::string& value) const {
    return GetPlatformRes(section, key, value);
  }

  std::string short_name;  // Such as Ascend910B.
  NpuArch arch = NpuArch::DAV_RESV;
  std::uint32_t vector_cores = 0;
  std::uint64_t ub_bytes = 0;
  std::uint64_t l2_bytes = 0;
};

struct OptionalInfo {};
struct PlatformInfo {
  struct {
    std::string short_soc_version;
  } str_info;
};

}  // namespace fe

namespace ascsim::host {

// It comes before the kernel's part of the workspace.
inline constexpr std::uint32_t system_workspace_bytes = 16 << 20;

inline fe::PlatFormInfos chip;

}  // namespace ascsim::host

namespace fe {

struct PlatformInfoManager {
  static PlatformInfoManager Instance() { return {}; }
  std::uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info,
                                                 OptionalInfo& /*optional*/) const {
    return info.str_info.short_soc_version = ascsim::host::chip.short_name, 0;
  }
  std::uint32_t GetPlatformInfoWithOutSocVersion(PlatFormInfos& info,
                                                 OptionalInfo& /*optional*/) const {
    return info = ascsim::host::chip, 0;
  }
};

}  // namespace fe

namespace platform_ascendc {

class PlatformAscendC {
 public:
  explicit PlatformAscendC(const fe::PlatFormInfos* chip) : chip_(chip) {}

  [[nodiscard]] std::uint32_t GetCoreNum() const { return chip_->vector_cores; }
  [[nodiscard]] std::uint32_t GetCoreNumAiv() const { return chip_->vector_cores; }
  [[nodiscard]] std::uint32_t GetCoreNumAic() const { return chip_->vector_cores / 2; }
  [[nodiscard]] std::uint32_t GetCoreNumVector() const { return 0; }  // Only a 310P has these.
  [[nodiscard]] std::uint32_t GetVecRegLen() const { return 256; }
  [[nodiscard]] std::uint32_t GetLibApiWorkSpaceSize() const {
    return ascsim::host::system_workspace_bytes;
  }
  [[nodiscard]] NpuArch GetCurNpuArch() const { return chip_->arch; }
  // CANN calls an A3 a 910B here.
  [[nodiscard]] SocVersion GetSocVersion() const {
    return chip_->arch == NpuArch::DAV_2201 ? SocVersion::ASCEND910B : SocVersion::ASCEND950;
  }

  void ReserveLocalMemory(ReservedSize size) { reserved_ = 8192U << static_cast<unsigned>(size); }
  void GetCoreMemSize(CoreMemType memory, std::uint64_t& bytes) const {
    chip_->GetLocalMemSize(memory, bytes);
    // On 2201, CANN keeps 256 bytes for messages to the cube.
    if (memory == CoreMemType::UB) {
      bytes -= reserved_ + (chip_->arch == NpuArch::DAV_2201 ? 256 : 0);
    }
  }

  // Vector cores are started by their cube core, if the kernel has one.
  [[nodiscard]] std::uint32_t CalcTschNumBlocks(std::uint32_t slices, std::uint32_t cubes,
                                                std::uint32_t vectors) const {
    if (cubes == 0 || vectors == 0 || cubes > vectors) return slices;
    return (slices + vectors / cubes - 1) / (vectors / cubes);
  }
  [[nodiscard]] std::uint32_t CalcTschBlockDim(std::uint32_t slices, std::uint32_t cubes,
                                               std::uint32_t vectors) const {
    return CalcTschNumBlocks(slices, cubes, vectors);
  }

 private:
  const fe::PlatFormInfos* chip_;
  std::uint32_t reserved_ = 0;
};

struct PlatformAscendCManager {
  static PlatformAscendC* GetInstance(const char* /*soc*/ = nullptr) {
    static PlatformAscendC platform(&ascsim::host::chip);
    return &platform;
  }
};
// NOLINTEND(readability-enum-initial-value, readability-convert-member-functions-to-static)

}  // namespace platform_ascendc
