// L2: write-back, allocated by the line and filled by the sector, least recently used first out.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "ascsim/ascsim.h"

namespace ascsim {

class L2 {
 public:
  // A line of global memory, whether L2 holds it or not.
  struct Line {
    std::uint8_t valid = 0;  // A bit for each sector.
    std::uint8_t dirty = 0;
    std::int16_t last_core = -1;
    double last_end = 0;  // Of the latest request to it, on `clock_ns`.
    Line* older = nullptr;
    Line* newer = nullptr;
  };

  L2() { ring_.older = ring_.newer = &ring_; }
  L2(const L2&) = delete;
  L2& operator=(const L2&) = delete;
  ~L2() = default;

  // Buffers are taken to start on a line, as a chip's allocations do.
  Line& line(std::int64_t buffer, std::int64_t index);

  // Holds the line as the most recent, and returns the dirty sectors that it has pushed out.
  int touch(Line& line, std::int64_t capacity);

  void clear();

  std::timed_mutex mutex;  // Held by a launch.
  double clock_ns = 0;     // The end of the last launch.

 private:
  static constexpr std::int64_t page_lines = 64;
  using Page = std::array<Line, page_lines>;

  static void unlink(Line& line);

  std::unordered_map<std::int64_t, Page> pages_;
  std::int64_t last_key_ = -1;
  Page* last_page_ = nullptr;
  Line ring_;  // The oldest line is newer than this, and the newest older.
  std::int64_t held_ = 0;
};

}  // namespace ascsim
