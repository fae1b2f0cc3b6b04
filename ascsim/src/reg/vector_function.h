// A vector function's steps take effect at once, but are issued only when it ends. By then it is
// known which loaded bytes reached a store. A load has no mask, so a tail reads past its data as a
// matter of course, and only the bytes that matter are checked.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <limits>
#include <map>
#include <vector>

#include "machine/instruction.h"
#include "reg/routes.h"

namespace ascsim::detail {

class Core;

// A register that a step reads, and which of its bytes go into which of the step's.
struct Edge {
  std::uint64_t producer;
  ByteMask used;
  // Each element of this width feeds the same one of the result. With 0, everything feeds
  // everything.
  int width;
  const Route* route = nullptr;  // If there is one, it decides instead.
  int route_base = 0;
};

struct Barrier {
  bool store_load = false;
  bool load_store = false;
  bool store_store = false;
};

struct Step {
  static constexpr std::int32_t never = std::numeric_limits<std::int32_t>::max();

  Step& reads(const Edge& edge) {
    edges.at(edge_count++) = edge;
    return *this;
  }
  [[nodiscard]] std::span<const Edge> inputs() const { return {edges.data(), edge_count}; }

  Call call;
  Op op;
  Type type;
  const Register* result = nullptr;  // Only to tell steps apart: it may be gone.
  Variant variant{};
  Barrier barrier{};
  // Of a load or store: byte i of the register is at address + route->bytes[i].
  std::int64_t address = 0;
  const Route* route = nullptr;
  ByteMask live{};                   // The bytes that it stores, or that reach a store.
  std::int32_t first_store = never;  // The earliest store that depends on it.
  std::int32_t stores_done = 0;      // Stores before this step are over by the time it runs.
  std::uint64_t searched = 0;
  std::size_t edge_count = 0;
  std::array<Edge, 4> edges{};
};

class VectorFunction {
 public:
  explicit VectorFunction(Core& core) : core_(core) {}

  // asc_vf_call and __VEC_SCOPE__ mark a function's bounds.
  void open();
  void close();
  // A function that is called directly does not. It lasts while a register is alive, and then until
  // a call of another API, or a register whose function returns to another place.
  void begin_if_new(const void* return_address);
  void add_register() { ++registers_; }
  void remove_register() { --registers_; }
  // For a call that is not of the Reg API.
  void check_outside(const Call& call);
  void finish_if_over();
  void finish();

  // The step stays valid until the next one. It gives `result` its value.
  Step& add_step(const Call& call, Op op, Type type, Register* result);
  // A copy that lasts as long as the latest step.
  const Route& keep(const Route& route) { return routes_.emplace_back(route); }

  // A pointer to this tensor has been taken.
  void expose(const Local& tensor);
  // Of those tensors, one that has these bytes.
  [[nodiscard]] std::optional<Local> exposed(Range range) const;
  void forget_queues();
  // Where an unaligned store has left a part of a block for a later call to write.
  void hold_back(const Call& call, std::int64_t end);
  void release(std::int64_t end);

 private:
  void issue_steps();
  void find_live_bytes();
  void access_ub(const Step& step);
  Local tensor_holding(const Step& step, Range range);
  bool depends_on(std::size_t step, std::size_t load);
  Step* producer_of(const Edge& edge);

  Core& core_;
  int depth_ = 0;
  int registers_ = 0;  // That are alive.
  const void* return_address_ = nullptr;
  bool is_direct_ = false;

  std::uint64_t first_id_ = 1;  // Of steps_[0].
  std::uint64_t searches_ = 0;
  std::vector<Step> steps_;
  std::deque<Route> routes_;
  std::vector<Range> runs_;                // Scratch.
  std::map<std::int64_t, Local> exposed_;  // By their ends.
  std::map<std::int64_t, Call> held_back_;
};

}  // namespace ascsim::detail
