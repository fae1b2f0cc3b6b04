// The findings that a user has asked not to be told of.
#pragma once

#include <string>
#include <vector>

#include "ascsim/ascsim.h"

namespace ascsim::detail {

class Suppressions {
 public:
  // An empty path has none. Throws std::invalid_argument for a file that is missing or wrong.
  explicit Suppressions(const std::string& path);

  [[nodiscard]] bool hide(const Finding& finding) const;

 private:
  struct Rule {
    std::string kind;  // Or *.
    std::string file;  // A shell pattern for the end of a path.
    int line = 0;      // 0 is any.
  };

  static Rule parse(const std::string& text, const std::string& place);

  std::vector<Rule> rules_;
};

}  // namespace ascsim::detail
