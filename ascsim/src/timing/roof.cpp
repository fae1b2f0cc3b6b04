// The fastest kernel that only copies.

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

#include "timing/constants.h"
#include "timing/l2.h"
#include "timing/replay.h"

namespace ascsim {
namespace {

using detail::Action;
using detail::Pipe;
using detail::Program;

// One direction of the stream, cut into equal pieces of whole lines.
struct Stream {
  std::int64_t buffer;
  std::int64_t bytes;
  bool writes;
  bool skips_l2;

  void copy(Program& program, std::int64_t piece, std::int64_t pieces,
            const detail::Constants& chip) const {
    const auto begin = [&](std::int64_t i) {
      const std::int64_t lines = (bytes + detail::l2_line_bytes - 1) / detail::l2_line_bytes;
      return std::min(bytes,
                      (lines / pieces * i + lines % pieces * i / pieces) * detail::l2_line_bytes);
    };
    if (begin(piece + 1) == begin(piece)) return;
    program.add({.kind = Action::Kind::copy,
                 .pipe = writes ? Pipe::mte3 : Pipe::mte2,
                 .writes = writes,
                 .skips_l2 = skips_l2,
                 .issue_cycles = static_cast<float>(chip.scalar.copy_call),
                 .cycles = chip.copy.call_cycles,
                 .first = static_cast<std::int32_t>(program.runs.size()),
                 .count = 1});
    program.runs.push_back({buffer, begin(piece), begin(piece + 1) - begin(piece)});
  }
};

// Each piece is written after it has been read, through as many buffers as UB has room for.
double time_stream(const Chip& chip, const detail::Constants& constants, const Stream& in,
                   const Stream& out, int blocks, std::int64_t piece_bytes) {
  const std::int64_t each = (std::max(in.bytes, out.bytes) - 1) / (piece_bytes * blocks) + 1;
  const std::int64_t buffers = chip.ub_bytes / piece_bytes;
  std::vector<Program> programs(blocks);
  for (int block = 0; block < blocks; ++block) {
    Program& program = programs[block];
    const auto signal = [&](Pipe pipe) { return program.add({Action::Kind::signal, pipe}); };
    const auto await = [&](Pipe pipe, std::int32_t fired) {
      program.add({.kind = Action::Kind::await, .pipe = pipe, .first = fired});
    };
    std::vector<std::int32_t> written;
    for (std::int64_t i = 0; i < each; ++i) {
      if (i >= buffers) await(Pipe::mte2, written[i - buffers]);
      in.copy(program, block * each + i, blocks * each, constants);
      await(Pipe::mte3, signal(Pipe::mte2));
      out.copy(program, block * each + i, blocks * each, constants);
      written.push_back(signal(Pipe::mte3));
    }
  }
  L2 l2;
  for (const Stream& stream : {in, out}) {
    l2.add_buffer({stream.buffer, stream.buffer + stream.bytes});
  }
  detail::Cancellation never;
  return replay(constants, programs, l2, never).task_us;
}

}  // namespace

double streaming_us(const std::string& chip, std::size_t bytes_read, std::size_t bytes_written,
                    const Options& options) {
  constexpr std::size_t most_bytes = std::size_t{1} << 37U;  // The largest HBM.
  if (std::max(bytes_read, bytes_written) > most_bytes) {
    throw std::invalid_argument(
        "the stream is longer than any chip's memory; expected 128 GiB at most");
  }
  const Chip& found = find_chip(chip);
  const detail::Constants constants = detail::constants_of(found, options);
  // Reads that skip L2 leave all of it to the writes.
  const bool finds_input = options.start == Start::warm &&
                           std::cmp_less_equal(bytes_read + bytes_written, constants.l2_bytes);
  const Stream in{0, static_cast<std::int64_t>(bytes_read), false, !finds_input};
  const Stream out{most_bytes, static_cast<std::int64_t>(bytes_written), true, false};
  double best = std::numeric_limits<double>::infinity();
  int best_blocks = 0;
  const auto gains = [&](int blocks) {
    const double us = std::min(time_stream(found, constants, in, out, blocks, 4096),
                               time_stream(found, constants, in, out, blocks, 32768));
    if (us >= best) return false;
    best = us;
    best_blocks = blocks;
    return true;
  };
  // More cores help until memory is saturated, and then only take longer to start.
  for (int blocks = found.vector_cores, worse = 0; blocks > 0 && worse < 3;
       blocks -= 1 + blocks / 8) {
    worse = gains(blocks) ? 0 : worse + 1;
  }
  for (const int blocks : {best_blocks - 1, best_blocks + 1}) {
    if (blocks > 0 && blocks <= found.vector_cores) gains(blocks);
  }
  return best;
}

}  // namespace ascsim
