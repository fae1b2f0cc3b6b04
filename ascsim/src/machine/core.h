// One vector core, for the length of one block of a launch.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "ascsim/ascsim.h"
#include "ascsim/detail/cancellation.h"
#include "check/data_cache.h"
#include "check/races.h"
#include "machine/flags.h"
#include "machine/guarded_memory.h"
#include "machine/meetings.h"
#include "machine/printer.h"
#include "machine/queues.h"
#include "machine/scheduler.h"
#include "machine/special_registers.h"
#include "reg/vector_function.h"
#include "timing/recorder.h"

namespace ascsim::detail {

// What all the cores of a launch share.
struct Launch {
  const Chip& chip;
  const Options& options;
  std::int64_t blocks;
  GlobalMemory memory;
  Printer printer;
  Constants constants;
  std::vector<Program> programs;  // One for each block, if the launch is timed.
  Cancellation cancellation;
  Scheduler scheduler;
  Posts posts{};
};

// A host thread keeps this from one block to the next.
struct UnifiedBuffer {
  UnifiedBuffer(int arch, std::optional<int> usable_bytes);
  // Leaves it all as never_written().
  void reset();

  std::int64_t size;
  std::int64_t usable;
  GuardedMemory memory;
  std::span<std::uint8_t> bytes;
  std::vector<std::uint8_t> unknown;  // A set bit marks a bit that came from never-written memory.
  UbHistory history;
};

// Where the Select of 2201 keeps its scratch.
constexpr std::int64_t select_scratch = ub_of(2201).data;

class Core {
 public:
  // Is this thread's core until it is destroyed.
  Core(Launch& shared, int block, UnifiedBuffer& buffer);
  Core(const Core&) = delete;
  Core& operator=(const Core&) = delete;
  ~Core();

  // Null outside a kernel.
  static Core* current();
  // Each throws outside a kernel. Those with a call throw if it is for another architecture.
  static Core& running(const char* name);
  static Core& enter(const Call& call);
  static Core& enter_reg(const Call& call);

  // Starts the instruction that the next issue() will run.
  Instruction& begin(const Call& call, Pipe pipe, Op op, Type type = Type::u8,
                     std::int64_t repeats = 1);
  // Every instruction of every pipe passes through here, in program order.
  void issue();
  // The same without timing, for a step of a vector function, which is timed as a whole.
  void check();
  void issue(const Call& call, Pipe pipe, Op op);

  // Checks the bounds of an access to global memory, and adds it to the instruction.
  GmAccess& access_global(const Global& tensor, const Footprint& footprint, bool writes,
                          int alignment);
  // How many of these are in the buffer of that access.
  [[nodiscard]] std::int64_t bytes_inside(const void* start, std::int64_t bytes) const;
  // What was never written, of these bytes of the instruction's global memory.
  [[nodiscard]] std::vector<Range> unwritten(Range read) const;
  // Notes a use of Select's scratch, by Select or by anything else.
  void use_scratch(const Call& call, bool by_select);
  // Runs the kernel to its end, or else to a finding that stops it.
  bool run(const std::function<void()>& kernel);
  // The arithmetic as the control register makes it.
  Arithmetic controlled(const Call& call, const Arithmetic& arithmetic) {
    return registers.apply(findings, call, arithmetic);
  }

  [[nodiscard]] int arch() const { return launch.chip.arch; }

  Launch& launch;
  const int index;
  UnifiedBuffer& ub;
  Instruction instruction;
  SpecialRegisters registers;
  Findings findings;
  Order order;
  RaceChecker races;
  DataCache data_cache;
  Flags flags;
  Queues queues;
  Meetings meetings;
  VectorFunction vector_function;
  std::optional<Recorder> recorder;
  Checkpoint<32> checkpoint;
  std::uint8_t* system_workspace = nullptr;
  std::optional<Call> unwritten_read;  // The latest copy of global memory that was never written.

 private:
  void check_polling();
  [[noreturn]] void stop_at_guard(std::int64_t address);

  std::int64_t polled_ = 0;
  std::int64_t polls_ = 0;
  std::optional<Call> select_;
  std::optional<Call> scratch_user_;
};

}  // namespace ascsim::detail
