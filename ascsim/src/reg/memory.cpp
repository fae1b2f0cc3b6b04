// Loads and stores between UB and registers.

#include <fmt/format.h>

#include <algorithm>

#include "machine/core.h"
#include "reg/mask.h"

namespace ascsim::detail {
namespace {

// One load or store, at an address in UB.
class Transfer {
 public:
  Transfer(const Call& call, const void* pointer, int alignment)
      : call_(call),
        core_(Core::enter_reg(call)),
        address_(reinterpret_cast<std::intptr_t>(pointer) -
                 reinterpret_cast<std::intptr_t>(core_.ub.bytes.data())) {
    if (address_ < 0 || address_ > 2 * core_.ub.size) {
      core_.findings.stop(call, {Kind::out_of_bounds,
                                 {},
                                 "the address is not in UB",
                                 "take it from a LocalTensor's GetPhyAddr, and check the offset"});
    }
    if (address_ % alignment != 0) {
      report(Kind::misaligned, fmt::format("the address is not a multiple of {} bytes", alignment),
             "align it, or use the unaligned loads and stores");
    }
  }

  [[nodiscard]] std::int64_t address() const { return address_; }
  VectorFunction& function() { return core_.vector_function; }

  void report(Kind kind, std::string problem, const char* remedy) {
    core_.findings.report(call_, {kind, in_ub(address_), std::move(problem), remedy});
  }

  // `route` is kept if `lasting`, and copied otherwise.
  Step& load(Register& dst, const Route& route, bool lasting) {
    check_reach(route.span);
    const std::uint8_t* const bytes = core_.ub.bytes.data() + address_;
    const std::uint8_t* const unknown = core_.ub.unknown.data() + address_;
    if (&route == &straight_route()) {
      std::copy_n(bytes, vector_bytes, dst.value.bytes.begin());
      std::copy_n(unknown, vector_bytes, dst.value.unknown.begin());
    } else {
      for (int i = 0; i < vector_bytes; ++i) {
        const std::int32_t from = route.bytes[i];
        dst.value.bytes[i] = from < 0 ? 0 : bytes[from];
        dst.value.unknown[i] = from < 0 ? 0 : unknown[from];
      }
    }
    return add_step(Op::load, &dst, route, lasting);
  }

  Step& store(const Vector& value, std::uint64_t producer, const ByteMask& active,
              const Route& route, bool lasting) {
    std::uint8_t* const bytes = core_.ub.bytes.data() + address_;
    std::uint8_t* const unknown = core_.ub.unknown.data() + address_;
    ByteMask stored;
    if (&route == &straight_route() && active == ByteMask::all()) {
      check_reach(vector_bytes);
      std::copy(value.bytes.begin(), value.bytes.end(), bytes);
      std::copy(value.unknown.begin(), value.unknown.end(), unknown);
      stored = active;
    } else {
      for (int i = 0; i < vector_bytes; ++i) {
        const std::int32_t to = route.bytes[i];
        if (to < 0 || !active.has(i)) continue;
        check_reach(to + 1);
        bytes[to] = value.bytes[i];
        unknown[to] = value.unknown[i];
        stored.add(i);
      }
    }
    Step& step = add_step(Op::store, nullptr, route, lasting);
    step.live = stored;
    return step.reads({producer, stored, 1});
  }

  Step& store(const Register& src, const Activity& mask, const Route& route, bool lasting) {
    Vector value = src.value;
    mask.taint(value);
    return store(value, src.producer, mask.active, route, lasting).reads(mask.edge);
  }

  // Where the active lanes of `indices` point.
  Route follow(const Register& indices, const Activity& mask, const Indexing& indexing) {
    Route route = no_route();
    for (int i = 0; i < vector_bytes / indexing.lane; ++i) {
      if (!mask.active.has(i * indexing.lane)) continue;
      if (is_unknown(indices.value, i, indexing.index)) {
        report(Kind::never_written, "takes an index from data that was never written",
               "write every index that the mask covers");
        continue;
      }
      const auto index =
          static_cast<std::uint32_t>(get_lane(indices.value.bytes, i, indexing.index));
      add(route, i * indexing.lane, std::int64_t{index} * indexing.scale + indexing.offset,
          indexing.element);
    }
    return route;
  }

  // The blocks that have an active lane.
  Route strided_blocks(const Activity& mask, std::int64_t stride) {
    check_range(call_, "dataBlockStride", stride, 0, 65535);
    Route route = no_route();
    for (int i = 0; i < vector_blocks; ++i) {
      if (mask.active.blocks[i] != 0) {
        add(route, i * block_bytes, i * stride * block_bytes, block_bytes);
      }
    }
    return route;
  }

 private:
  void check_reach(std::int64_t bytes) {
    if (bytes == 0 || address_ + bytes <= core_.ub.size) return;
    core_.findings.stop(call_, {Kind::out_of_bounds, in_ub(address_), "reaches past the end of UB",
                                "check the offset, the stride and the indices"});
  }

  void add(Route& route, int at, std::int64_t offset, int bytes) {
    check_reach(offset + bytes);
    for (int i = 0; i < bytes; ++i) route.bytes[at + i] = static_cast<std::int32_t>(offset + i);
    route.span = std::max(route.span, static_cast<std::int32_t>(offset + bytes));
  }

  Step& add_step(Op op, Register* result, const Route& route, bool lasting) {
    Step& step = function().add_step(call_, op, Type::u8, result);
    step.address = address_;
    step.route = lasting ? &route : &function().keep(route);
    return step;
  }

  const Call& call_;
  Core& core_;
  std::int64_t address_;
};

Edge edge_of_indices(const Register& indices, const Activity& mask, const Indexing& indexing) {
  if (indexing.index == indexing.lane) return {indices.producer, mask.active, indexing.lane};
  ByteMask used;
  for (int i = 0; i < vector_bytes / indexing.lane; ++i) {
    if (mask.active.has(i * indexing.lane)) used.add(i * indexing.index, indexing.index);
  }
  return {indices.producer, used, 0};
}

int alignment_of(const Route& route) { return std::min(route.span, block_bytes); }

// A mask's bits are packed in UB: this is the byte that holds each.
Route packed(const Route& bits) {
  Route route = no_route();
  for (int i = 0; i < vector_bytes; ++i) {
    if (bits.bytes[i] >= 0) route.bytes[i] = bits.bytes[i] / 8;
  }
  route.span = (bits.span + 7) / 8;
  return route;
}

}  // namespace

void load(const Call& call, Layout layout, Register& dst, const void* address) {
  const Route& route = route_of(layout);
  Transfer(call, address, alignment_of(route)).load(dst, route, true);
}

void store(const Call& call, Layout layout, void* address, const Register& src,
           const Register& mask) {
  const Route& route = route_of(layout);
  Transfer transfer(call, address, alignment_of(route));
  if (layout.pattern == Pattern::first) {
    transfer.store(src.value, src.producer, ByteMask::first(layout.width), route, true);
  } else {
    transfer.store(src, Activity(&mask, layout.width), route, true);
  }
}

void store_interleaved(const Call& call, int width, void* address, const Register& a,
                       const Register& b) {
  Transfer transfer(call, address, block_bytes);
  transfer.store(a.value, a.producer, ByteMask::all(), route_of({Pattern::evens, width}), true);
  transfer.store(b.value, b.producer, ByteMask::all(), route_of({Pattern::odds, width}), true);
}

void load_blocks(const Call& call, int width, Register& dst, const void* address,
                 std::int64_t block_stride, const Register& mask) {
  Transfer transfer(call, address, block_bytes);
  const Activity activity(&mask, width);
  transfer.load(dst, transfer.strided_blocks(activity, block_stride), false)
      .reads(activity.edge)
      .variant = Variant::scattered;
  activity.taint(dst.value);
}

void store_blocks(const Call& call, int width, void* address, const Register& src,
                  std::int64_t block_stride, const Register& mask) {
  Transfer transfer(call, address, block_bytes);
  const Activity activity(&mask, width);
  transfer.store(src, activity, transfer.strided_blocks(activity, block_stride), false).variant =
      Variant::scattered;
}

void load_mask(const Call& call, Pattern pattern, Register& dst, const void* address) {
  const Route& bits = route_of({pattern, 1});
  const Route route = packed(bits);
  Transfer(call, address, alignment_of(route)).load(dst, route, false);
  for (int i = 0; i < vector_bytes; ++i) {
    dst.value.bytes[i] = dst.value.bytes[i] >> (bits.bytes[i] % 8) & 1;
    dst.value.unknown[i] = dst.value.unknown[i] >> (bits.bytes[i] % 8) & 1;
  }
}

void store_mask(const Call& call, Pattern pattern, void* address, const Register& src) {
  const Route& bits = route_of({pattern, 1});
  const Route route = packed(bits);
  Vector bytes{};
  for (int i = 0; i < vector_bytes; ++i) {
    const int bit = bits.bytes[i];
    if (bit < 0) continue;
    bytes.bytes[bit / 8] |= (src.value.bytes[i] & 1) << (bit % 8);
    bytes.unknown[bit / 8] |= (src.value.unknown[i] & 1) << (bit % 8);
  }
  // Each bit stores the whole byte that it belongs to.
  Vector value{};
  for (int i = 0; i < vector_bytes; ++i) copy_lane(value, i, bytes, std::max(route.bytes[i], 0), 1);
  Transfer(call, address, alignment_of(route))
      .store(value, src.producer, ByteMask::all(), route, false);
}

void gather(const Call& call, Indexing indexing, Register& dst, const void* base,
            const Register& indices, const Register& mask) {
  Transfer transfer(call, base, block_bytes);
  const Activity activity(&mask, indexing.lane);
  const Edge index_edge = edge_of_indices(indices, activity, indexing);
  transfer.load(dst, transfer.follow(indices, activity, indexing), false)
      .reads(index_edge)
      .reads(activity.edge)
      .variant = Variant::scattered;
  activity.taint(dst.value);
}

void scatter(const Call& call, Indexing indexing, void* base, const Register& src,
             const Register& indices, const Register& mask) {
  Transfer transfer(call, base, block_bytes);
  const Activity activity(&mask, indexing.lane);
  const Route route = transfer.follow(indices, activity, indexing);
  Route sorted = route;
  std::sort(sorted.bytes.begin(), sorted.bytes.end());
  if (std::adjacent_find(sorted.bytes.begin(), sorted.bytes.end(),
                         [](int a, int b) { return a >= 0 && a == b; }) != sorted.bytes.end()) {
    transfer.report(Kind::overlap, "two lanes have one index", "make the active indices distinct");
  }
  transfer.store(src, activity, route, false)
      .reads(edge_of_indices(indices, activity, indexing))
      .variant = Variant::scattered;
}

void prime_unaligned(const Call& call, Unaligned& state, const void* address) {
  Transfer transfer(call, address, 1);
  transfer.function().add_step(call, Op::load, Type::u8, nullptr);
  state.next = transfer.address();
}

void load_unaligned(const Call& call, int width, Register& dst, Unaligned& state,
                    const void* address, std::int64_t advance) {
  Transfer transfer(call, address, width);
  const std::int64_t at = transfer.address();
  if (at % block_bytes != 0 && (state.next < 0 || state.next / block_bytes != at / block_bytes)) {
    transfer.report(Kind::misaligned, "the unaligned register does not hold this address's block",
                    "call LoadUnAlignPre first, and again after every jump");
  }
  transfer.load(dst, straight_route(), true);
  state.next = at + advance;
}

void store_unaligned(const Call& call, int width, void* address, const Register& src,
                     Unaligned& state, std::int64_t bytes) {
  Transfer transfer(call, address, width);
  check_range(call, "the number of elements", bytes / width, 0, vector_bytes / width);
  // After a jump, what the register held is lost, and stays on the list.
  if (state.next == transfer.address()) transfer.function().release(state.next);
  transfer.store(src.value, src.producer, ByteMask::first(bytes), straight_route(), true);
  state.next = transfer.address() + bytes;
  transfer.function().hold_back(call, state.next);
}

void finish_unaligned(const Call& call, void* address, Unaligned& state) {
  Transfer transfer(call, address, 1);
  transfer.function().add_step(call, Op::store, Type::u8, nullptr);
  if (state.next >= 0 && state.next != transfer.address()) {
    transfer.report(Kind::bad_parameter, "this is not where the last StoreUnAlign ended",
                    "pass the pointer that StoreUnAlign has moved");
  }
  transfer.function().release(state.next);
  state = {};
}

}  // namespace ascsim::detail
