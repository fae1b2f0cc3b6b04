// L2 and HBM, each of which serves the requests of all cores in the order of their arrival.
#pragma once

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

class MemorySystem {
 public:
  struct Reply {
    double served_ns;
    double latency_ns;  // From then, or from when the core's port has passed it, to its end.
    int port_bytes;
  };

  struct Server {
    double free_ns = 0;
    double busy_ns = 0;

    double serve(double now_ns, double ns);
  };

  MemorySystem(const Constants& chip, L2& cache) : chip_(chip), cache_(cache) {}

  // Calls must come in the order of `now_ns`.
  Reply serve(const Request& request, double now_ns);

  Server l2, hbm;

 private:
  const Constants& chip_;
  L2& cache_;
};

}  // namespace ascsim::detail
