// L2: write-back, allocated by the line and filled by the sector, least recently used first out.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "ascsim/ascsim.h"
#include "check/footprint.h"
#include "timing/constants.h"

namespace ascsim {

class L2 {
 public:
  // A line of global memory, whether L2 holds it or not.
  struct Line {
    std::uint8_t valid = 0;  // A bit for each sector.
    std::uint8_t dirty = 0;
    std::uint8_t channel = 0;  // Of HBM.
    bool has_queue = false;    // Whether the latest request to it had to wait.
    std::int16_t last_core = -1;
    double free_ns = 0;  // When that request lets go of it, on `clock_ns`.
    Line* older = nullptr;
    Line* newer = nullptr;
  };

  struct WriteBack {
    int sectors = 0;
    int channel = 0;
  };

  L2() { ring_.older = ring_.newer = &ring_; }
  L2(const L2&) = delete;
  L2& operator=(const L2&) = delete;
  ~L2() = default;

  // Host memory that a launch may use. Where an earlier buffer had the same bytes, it has the same
  // lines, unless that one's `owner` has freed it since.
  void add_buffer(detail::Range range, const std::shared_ptr<const void>& owner = {});

  // The line that starts nearest to this address, which is in a buffer. The host aligns buffers
  // less than a chip does, so each is taken to start on a line.
  Line& line(std::int64_t address);

  // Holds the line as the most recent, and returns what is dirty of those that it has pushed out.
  WriteBack touch(Line& line, std::int64_t capacity);

  void clear();

  std::timed_mutex mutex;  // Held by a launch.
  double clock_ns = 0;     // The end of the last launch.

 private:
  static constexpr std::int64_t page_lines = detail::hbm_channels;
  using Page = std::array<Line, page_lines>;

  // Bytes that were first seen together.
  struct Extent {
    std::int64_t end;
    std::optional<std::weak_ptr<const void>> owner;
    std::unordered_map<std::int64_t, Page> pages{};
  };

  void find_page(std::int64_t address);
  void drop(Line& line);

  std::map<std::int64_t, Extent> extents_;  // By their first byte. They are disjoint.
  std::uint64_t pages_made_ = 0;
  // The page of the latest address, the bytes that it serves, and where its first line starts.
  Page* page_ = nullptr;
  detail::Range page_bytes_{};
  std::int64_t page_start_ = 0;
  Line ring_;  // The oldest line is newer than this, and the newest older.
  std::int64_t held_ = 0;
};

}  // namespace ascsim
