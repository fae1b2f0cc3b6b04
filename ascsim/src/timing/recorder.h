// Turns a core's instructions into its Program.
#pragma once

#include <cstdint>
#include <deque>
#include <span>

#include "machine/global_memory.h"
#include "machine/instruction.h"
#include "reg/vector_function.h"
#include "timing/constants.h"
#include "timing/program.h"

namespace ascsim::detail {

class Recorder {
 public:
  Recorder(const Constants& chip, const GlobalMemory& memory, const Options& options,
           Program& program)
      : chip_(chip), memory_(memory), options_(options), program_(program) {}

  // Anything but a step of a vector function.
  void add(const Instruction& instruction);
  // A vector function.
  void add(std::span<const Step> steps, std::uint64_t first_id);

  // The scalar pipe's work on a queue or a buffer, besides its flags.
  void keep_books(const Call& call) { add_scalar_work(call, chip_.scalar.queue_call); }

  // Returns what `await` takes.
  std::int32_t signal(const Call& call, Pipe pipe);
  void await(const Call& call, Pipe pipe, std::int32_t signal);
  void barrier(const Call& call, Pipe pipe);
  void barrier_all(const Call& call);
  void publish(std::int32_t signal) { program_.actions[signal].is_posted = true; }
  void meet(const Call& call, Pipe pipe, std::span<const RemoteSignal> signals);

 private:
  void add_scalar(const Instruction& instruction);
  void add_scalar_work(const Call& call, double cycles);
  bool misses_scalar_cache(const GmAccess& access);
  void add_copy(const Instruction& instruction, const GmAccess& access);
  void add_vector(const Call& call, double cycles, double issue_cycles);
  [[nodiscard]] bool joins_loop(const Instruction& instruction) const;

  // The last call of 3510 that the compiler could have fused with the next.
  struct Loop {
    std::int64_t repeats = 0;
    Range written{};
    std::size_t actions = 0;  // Of the program, when nothing but barriers has come since.
  };

  const Constants& chip_;
  const GlobalMemory& memory_;
  const Options& options_;
  Program& program_;
  Loop loop_;
  double fused_cycles_ = 0;                // Of the steps that the next vector call ends.
  bool vector_is_ahead_ = false;           // Of the scalar pipe's last wait for it.
  std::deque<std::int64_t> scalar_lines_;  // In the scalar cache, the oldest first.
};

}  // namespace ascsim::detail
