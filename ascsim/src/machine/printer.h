// What kernels print, on standard output and in the order of their blocks.
#pragma once

#include <map>
#include <mutex>
#include <string>

namespace ascsim::detail {

class Printer {
 public:
  // Prints at once if all earlier blocks have finished.
  void print(int block, const std::string& text);
  void finish(int block);

 private:
  struct Held {
    std::string text;
    bool finished = false;
  };

  std::mutex mutex_;
  int next_ = 0;  // The lowest block that has not finished.
  std::map<int, Held> held_;
};

}  // namespace ascsim::detail
