// Sort32 and MrgSort. Of equal scores, the earlier comes first.

#include "vector/sort.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "vector/repeats.h"

namespace ascsim::detail {
namespace {

// One repeat of MrgSort. Returns how many records it took from each list.
std::array<std::int64_t, 4> merge_once(const Merge& merge, std::vector<Port>& lists, Port& out,
                                       std::int64_t offset) {
  std::array<std::int64_t, 4> taken{};
  std::array<Vector, 4> heads{};
  std::array<double, 4> scores{};
  std::int64_t done = 0;
  const auto fetch = [&](std::size_t i) {
    if (taken[i] == merge.lengths[i]) return false;
    lists[i].load(heads[i], 0, offset + taken[i] * record_bytes, record_bytes, 0);
    scores[i] = to_number(merge.type, get_lane(heads[i].bytes, 0, size_of(merge.type)));
    return true;
  };
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < lists.size(); ++i) {
    if (fetch(i)) open.push_back(i);
  }
  while (!open.empty() && (!merge.stops_when_exhausted || open.size() == lists.size())) {
    const auto best =
        std::ranges::min_element(open, sorts_before, [&](auto i) { return scores[i]; });
    out.store(heads[*best], 0, offset + done++ * record_bytes, record_bytes, 0);
    ++taken[*best];
    if (!fetch(*best)) open.erase(best);
  }
  return taken;
}

}  // namespace

void sort_by_32(const Call& call, Type type, std::int64_t times, const Local& dst,
                const Local& scores, const Local& indices) {
  Core& core = Core::enter(call);
  if (times == 0) return;
  const int width = size_of(type);
  core.begin(call, Pipe::v, Op::sort, type, times);
  Port from(core, "src0", scores, Direction::reads);
  Port names(core, "src1", indices, Direction::reads);
  Port out(core, "dst", dst, Direction::writes);
  Vector score{};
  Vector index{};
  Numbers numbers;
  std::array<int, records_per_repeat> order{};
  for (std::int64_t repeat = 0; repeat < times; ++repeat) {
    from.load(score, 0, repeat * records_per_repeat * width, records_per_repeat * width, repeat);
    names.load(index, 0, repeat * records_per_repeat * 4, records_per_repeat * 4, repeat);
    to_numbers(type, score, records_per_repeat, numbers);
    std::iota(order.begin(), order.end(), 0);
    sort_by_score(order, [&](int i) { return numbers[i]; });
    // A score that was never written may belong anywhere.
    Vector records = has_unknown(score) ? never_written() : Vector{};
    for (int i = 0; i < records_per_repeat && !has_unknown(score); ++i) {
      copy_lane(records, i * record_bytes / width, score, order[i], width);
      copy_lane(records, 2 * i + 1, index, order[i], 4);
    }
    out.store(records, 0, repeat * vector_bytes, vector_bytes, repeat);
  }
  out.check_overlap(from, Sharing::any);
  core.issue();
}

void merge(const Call& call, const Merge& lists, const Local& dst) {
  Core& core = Core::enter(call);
  const int valid = lists.valid_bits;
  if (valid != 3 && valid != 7 && valid != 15) {
    core.findings.report(call, {Kind::bad_parameter,
                                {},
                                "validBit is not 3, 7 or 15",
                                "set the bits of the first two, three or four lists"});
  }
  Instruction& instruction = core.begin(call, Pipe::v, Op::sort, lists.type, 0);
  std::vector<Port> ports;
  std::int64_t total = 0;
  for (std::size_t i = 0; i < 4 && (valid >> i & 1) != 0; ++i) {
    ports.emplace_back(core, "src", lists.lists[i], Direction::reads, record_bytes);
    total += lists.lengths[i];
  }
  Port out(core, "dst", dst, Direction::writes);
  std::int64_t merged = 0;
  for (std::int64_t repeat = 0; repeat < lists.times; ++repeat) {
    core.registers.merged = merge_once(lists, ports, out, repeat * total * record_bytes);
    merged = std::accumulate(core.registers.merged.begin(), core.registers.merged.end(), merged);
  }
  instruction.repeats = round_up(merged, records_per_repeat) / records_per_repeat;
  for (const Port& list : ports) out.check_overlap(list, Sharing::none);
  core.issue();
}

std::array<std::int64_t, 4> merged_counts(const Call& call) {
  Core& core = Core::enter(call);
  core.flags.synchronize(call, {Pipe::v, Pipe::s});
  return core.registers.merged;
}

}  // namespace ascsim::detail
