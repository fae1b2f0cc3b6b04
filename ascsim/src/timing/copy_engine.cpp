#include "timing/copy_engine.h"

#include <algorithm>
#include <utility>

namespace ascsim::detail {

void CopyEngine::start(const Action& copy, std::span<const Runs> runs, double ready_ns) {
  copy_ = &copy;
  runs_ = runs;
  start_ns_ = end_ns_ = next_ns_ = std::max(next_ns_, ready_ns);
  sent_ns_ = 0;
  if (!copy.writes && !std::exchange(has_read_, true)) next_ns_ += chip_.launch().first_read_ns;
}

Request CopyEngine::next_request() {
  const Runs& runs = runs_.front();
  const std::int64_t offset = runs.offset + run_ * runs.stride + sent_;
  const std::int64_t bytes = std::min(runs.bytes - sent_, l2_line_bytes - offset % l2_line_bytes);
  sent_ = (sent_ + bytes) % runs.bytes;
  if (sent_ == 0) run_ = (run_ + 1) % runs.count;
  if (sent_ == 0 && run_ == 0) runs_ = runs_.subspan(1);
  return {runs.buffer, offset, bytes, copy_->writes, copy_->skips_l2, core_};
}

void CopyEngine::step() {
  // Small against the window, so that cores interleave finely.
  constexpr std::int64_t batch_bytes = 2048;
  const double now_ns = next_ns_;
  std::int64_t bytes = 0;
  double served_ns = now_ns;
  double latency_ns = 0;
  int requests = 0;
  for (; is_sending() && bytes < batch_bytes; ++requests) {
    const MemorySystem::Reply reply = memory_.serve(next_request(), now_ns);
    bytes += reply.port_bytes;
    served_ns = std::max(served_ns, reply.served_ns);
    latency_ns = std::max(latency_ns, reply.latency_ns);
  }
  const double cycles = static_cast<double>(bytes) / chip_.copy.bytes_per_cycle;
  double ns = port_.serve(now_ns, cycles / chip_.cycles_per_ns) - now_ns;
  if (!is_sending()) ns = std::max(ns, copy_->cycles / chip_.cycles_per_ns - sent_ns_);
  sent_ns_ += ns;
  sending_ns_ += ns;
  next_ns_ += ns;

  const double end_ns = std::max(served_ns, next_ns_) + latency_ns;
  end_ns_ = std::max(end_ns_, end_ns);
  in_flight_.push_back({end_ns, requests});
  for (requests_in_flight_ += requests; requests_in_flight_ > chip_.copy.requests_in_flight;
       in_flight_.pop_front()) {
    next_ns_ = std::max(next_ns_, in_flight_.front().end_ns);
    requests_in_flight_ -= in_flight_.front().requests;
  }
}

}  // namespace ascsim::detail
