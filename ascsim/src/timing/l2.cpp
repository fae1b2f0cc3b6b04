#include "timing/l2.h"

#include <bit>

namespace ascsim {

std::shared_ptr<L2> make_l2() { return std::make_shared<L2>(); }

L2::Line& L2::line(std::int64_t buffer, std::int64_t index) {
  // A buffer has more bytes than pages, so no two share a key.
  if (const std::int64_t key = buffer + index / page_lines; key != last_key_) {
    last_key_ = key;
    last_page_ = &pages_[key];
  }
  return (*last_page_)[index % page_lines];
}

void L2::clear() {
  pages_.clear();
  last_key_ = -1;
  ring_.older = ring_.newer = &ring_;
  held_ = 0;
}

void L2::unlink(Line& line) {
  line.older->newer = line.newer;
  line.newer->older = line.older;
  line.older = line.newer = nullptr;
}

int L2::touch(Line& line, std::int64_t capacity) {
  if (line.older == nullptr) {
    ++held_;
  } else {
    unlink(line);
  }
  line.older = ring_.older;
  line.newer = &ring_;
  line.older->newer = ring_.older = &line;

  int written_back = 0;
  for (; held_ > capacity; --held_) {
    Line& oldest = *ring_.newer;
    unlink(oldest);
    written_back += std::popcount(oldest.dirty);
    oldest.valid = oldest.dirty = 0;
  }
  return written_back;
}

}  // namespace ascsim
