// L2 and the channels of HBM, each of which serves the requests of all cores in the order of their
// arrival.
#pragma once

#include <array>
#include <cstdint>

#include "timing/constants.h"
#include "timing/l2.h"

namespace ascsim::detail {

// Bytes within one line.
struct Request {
  std::int64_t buffer;
  std::int64_t offset;
  std::int64_t bytes;
  bool writes;
  bool skips_l2;
  int core;
};

// What does one thing at a time.
struct Server {
  double free_ns = 0;
  double busy_ns = 0;

  // Returns when it has done so.
  double serve(double now_ns, double ns);
};

class MemorySystem {
 public:
  struct Reply {
    double served_ns;
    double latency_ns;  // From then, or from when the core's port has passed it, to its end.
    int port_bytes;
  };

  MemorySystem(const Constants& chip, L2& cache) : chip_(chip), cache_(cache) {}

  // Calls must come in the order of `now_ns`.
  Reply serve(const Request& request, double now_ns);

  [[nodiscard]] double l2_busy_ns() const { return l2_.busy_ns; }
  // The mean over its channels.
  [[nodiscard]] double hbm_busy_ns() const;

 private:
  double wait_for(L2::Line& line, const Request& request, double now_ns) const;
  double write_back(L2::WriteBack line, double now_ns);
  double serve_by_hbm(int channel, double bytes, double now_ns);

  const Constants& chip_;
  L2& cache_;
  Server l2_;
  std::array<Server, hbm_channels> channels_;
  std::array<double, hbm_channels> gathered_bytes_{};
};

}  // namespace ascsim::detail
