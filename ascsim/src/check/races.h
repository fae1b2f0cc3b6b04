// Races within one core: two accesses to a byte, one of them a write, that nothing orders.
#pragma once

#include "check/findings.h"
#include "check/history.h"
#include "check/order.h"
#include "machine/global_memory.h"

namespace ascsim::detail {

class RaceChecker {
 public:
  struct Rules {
    bool vector_calls_are_ordered;
    bool auto_sync;
  };

  RaceChecker(Rules rules, const GlobalMemory& memory, UbHistory& ub, Order& order,
              Findings& findings)
      : rules_(rules), memory_(memory), ub_(ub), order_(order), findings_(findings) {}

  void check(const Instruction& instruction);
  // For other cores only: a scalar write that reaches memory no sooner than now.
  void record_late_write(const Call& call, const GmAccess& access);
  GmHistory& history() { return gm_; }

 private:
  void check_global(const GmAccess& access, const Touch& touch);
  void check_stream(const RegionHistory::Stream& earlier, const GmAccess& access,
                    const Touch& touch);
  [[nodiscard]] bool is_ordered(const Touch& earlier, const Touch& later,
                                const InFlight& in_flight) const;
  void on_race(const Touch& earlier, const Touch& later, const char* operand, Address address,
               const InFlight& in_flight = {});

  Rules rules_;
  const GlobalMemory& memory_;
  UbHistory& ub_;
  Order& order_;
  Findings& findings_;
  GmHistory gm_;
};

}  // namespace ascsim::detail
