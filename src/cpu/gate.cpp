// The elementwise engine: turns any folded layout into calls of a kernel on flat arrays.
//
// Each tensor is walked by its own loops, so that one awkward operand does not slow the others.
// Long rows are used where they lie. Short or strided rows pass through a buffer that stays in L1.

#include "cpu/kernels/gate.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "cpu/copy.h"
#include "cpu/cpu.h"
#include "cpu/cursor.h"
#include "cpu/threads.h"

namespace fusedops::cpu {
namespace {

using ops::GateProblem;

/// Elements in one buffered step.
constexpr std::int64_t tile_size = 1024;
/// Rows shorter than this cost less to copy than to give a kernel call each.
constexpr std::int64_t min_direct_row = 128;
/// Threads take whole units, so that they share no cache line of an aligned output.
constexpr std::int64_t unit_size = 64;
/// A row that starts or ends within a cache line streams only if it has this many elements.
constexpr std::int64_t min_ragged_stream = 512;

/// One tensor's elements, in the order of the walk.
template <class Void>
class Walk {
 public:
  Walk(Void* data, std::int64_t size, const core::LoopNest<1>& loops, std::int64_t position)
      : data_(data), size_(size), cursor_(loops, position) {
    const auto& [extent, stride] = loops[0];
    direct_ = stride[0] <= 1 && (extent >= min_direct_row || loops.depth() <= 1);
  }

  /// The most elements that the next step can take.
  [[nodiscard]] std::int64_t max_step() const { return direct_ ? cursor_.left(0) : tile_size; }

 protected:
  [[nodiscard]] Patch<Void> here() const {
    return {offset_by(data_, cursor_.offset() * size_), cursor_.loop(1).stride[0],
            cursor_.loop(0).stride[0]};
  }

  /// Moves on by `count` elements, and calls `visit(in_tensor, in_buffer, rows, columns)` for each
  /// patch of them.
  template <class Visit>
  void for_each_patch(std::int64_t count, Visit visit) {
    const std::int64_t width = cursor_.loop(0).extent;
    for (std::int64_t done = 0; done < count;) {
      const std::int64_t columns = std::min(count - done, cursor_.left(0));
      const bool whole_rows = columns == width;
      const std::int64_t rows = whole_rows ? std::min((count - done) / width, cursor_.left(1)) : 1;
      visit(here(), Patch<void>{&buffer_[done * size_], columns, 1}, rows, columns);
      whole_rows ? cursor_.advance(1, rows) : cursor_.advance(0, columns);
      done += rows * columns;
    }
  }

  Void* data_;
  std::int64_t size_;  // Of an element.
  Cursor<1> cursor_;
  bool direct_;
  alignas(cache_line) std::array<std::byte, (tile_size + min_direct_row) * sizeof(float)> buffer_;
};

class Reader : public Walk<const void> {
 public:
  Reader(const void* data, std::int64_t size, const core::LoopNest<1>& loops, std::int64_t position)
      : Walk(data, size, loops, position) {
    // A short row that only repeats, such as [3] against [200003, 3], is laid out once.
    if (loops.depth() == 2 && loops[1].stride[0] == 0 && loops[0].extent < min_direct_row) {
      period_ = loops[0].extent;
      gather(std::min(tile_size + period_, loops.size() - position));
    }
  }

  Input read(std::int64_t count) {
    if (direct_) {
      const Patch<const void> row = here();
      cursor_.advance(0, count);
      return {row.data, row.stride == 0};
    }
    if (period_ == 0) {
      gather(count);
      return {buffer_.data(), false};
    }
    const void* start = &buffer_[phase_ * size_];
    phase_ = (phase_ + count) % period_;
    return {start, false};
  }

 private:
  void gather(std::int64_t count) {
    for_each_patch(count, [&](auto tensor, auto buffer, std::int64_t rows, std::int64_t columns) {
      copy_patch(tensor, buffer, rows, columns, size_);
    });
  }

  std::int64_t period_ = 0;
  std::int64_t phase_ = 0;
};

class Writer : public Walk<void> {
 public:
  using Walk::Walk;

  /// Calls `compute(out, skip, count, stores)` to make the next elements, from number `skip` on.
  template <class Compute>
  void write(std::int64_t count, Stores stores, Compute compute) {
    if (!direct_) {
      compute(buffer_.data(), 0, count, Stores::cached);
      for_each_patch(count, [&](auto tensor, auto buffer, std::int64_t rows, std::int64_t columns) {
        copy_patch({buffer.data, buffer.pitch, 1}, tensor, rows, columns, size_);
      });
      return;
    }
    void* out = here().data;
    cursor_.advance(0, count);
    if (stores == Stores::cached) return compute(out, 0, count, stores);

    const auto head =
        static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(out) % cache_line);
    const bool whole_lines = head == 0 && count * size_ % cache_line == 0;
    if (!whole_lines && count < min_ragged_stream) return compute(out, 0, count, Stores::cached);
    if (head != 0) compute(out, 0, head / size_, Stores::cached);
    compute(offset_by(out, head), head / size_, count - head / size_, stores);
  }
};

Stores stores_for(const GateProblem& p, int threads) {
  if (p.out == p.a || p.out == p.b) return Stores::cached;  // The lines have just been read.
  double elements = 0;
  for (std::size_t tensor = 0; tensor < GateProblem::tensors; ++tensor) {
    double distinct = 1;
    for (std::size_t level = 0; level < p.loops.depth(); ++level) {
      if (p.loops[level].stride[tensor] != 0) {
        distinct *= static_cast<double>(p.loops[level].extent);
      }
    }
    elements += distinct;
  }
  return choose_stores(elements * static_cast<double>(element_size(p.dtype)), threads);
}

void run_range(const GateProblem& p, GateKernel kernel, Stores stores, std::int64_t begin,
               std::int64_t end) {
  const std::int64_t size = element_size(p.dtype);
  Reader a(p.a, size, p.loops.only(GateProblem::of_a), begin);
  Reader b(p.b, size, p.loops.only(GateProblem::of_b), begin);
  Writer out(p.out, size, p.loops.only(GateProblem::of_out), begin);
  const auto after = [size](Input input, std::int64_t skip) {
    return Input{offset_by(input.data, input.repeated ? 0 : skip * size), input.repeated};
  };
  while (begin < end) {
    const std::int64_t step = std::min({end - begin, a.max_step(), b.max_step(), out.max_step()});
    const Input from_a = a.read(step);
    const Input from_b = b.read(step);
    out.write(step, stores, [&](void* to, std::int64_t skip, std::int64_t count, Stores how) {
      kernel(after(from_a, skip), after(from_b, skip), to, count, how, p.options);
    });
    begin += step;
  }
}

}  // namespace

Status run_gate(const GateProblem& problem, const Context& context) {
  const std::int64_t count = problem.loops.size();
  const GateCode code = gate_code(*problem.op, problem.dtype, problem.options);
  const Team team(context, (count + unit_size - 1) / unit_size, code.grain / unit_size);
  const Stores stores = stores_for(problem, team.workers());
  team.run([&](int /*worker*/, std::int64_t begin, std::int64_t end) {
    run_range(problem, code.kernel, stores, begin * unit_size, std::min(end * unit_size, count));
  });
  return {};
}

}  // namespace fusedops::cpu
