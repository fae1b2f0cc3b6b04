// The library's side of the Reg API.
#pragma once

#include <array>
#include <cstdint>

#include "ascsim/detail/vector.h"

namespace ascsim::detail {

constexpr int vector_bytes = 256;

// One repeat of data. A set bit in `unknown` marks a bit that came from never-written memory.
struct Vector {
  std::array<std::uint8_t, vector_bytes> bytes;
  std::array<std::uint8_t, vector_bytes> unknown;
};

// A mask register too: it spends a byte, 0 or 1, on each of its bits.
struct Register {
  ASCSIM_API Register(const Call& declaration, const void* return_address);
  ASCSIM_API Register(const Register& other);
  ASCSIM_API ~Register();
  Register& operator=(const Register&) = default;

  Vector value;
  std::uint64_t producer = 0;  // The step that gave it this value.
};

// What an unaligned load or store carries over to the next one.
struct Unaligned {
  std::int64_t next = -1;  // The address where the stream goes on.
};

// How the bytes of a result come from those of its sources. Elements are `width` bytes wide.
enum class Pattern : std::uint8_t {
  straight,
  first,            // The first element, in every lane.
  last,             // The last element, in every lane.
  first_block,      // The first block, in every block.
  to_blocks,        // Each of eight elements fills a block.
  doubled,          // Each element of the lower half twice.
  evens,            // Of both sources.
  odds,             //
  interleave_low,   // The lower halves of both sources.
  interleave_high,  //
  unpack_low,       // Each element of one half, then a zero.
  unpack_high,      //
  unpack4,          // Each element of the lowest quarter, then three zeros.
  pack_low,         // The even elements, into one half.
  pack_high,        //
};

struct Layout {
  Pattern pattern;
  int width;
};

// A register, or else a scalar in every lane. A pair is two adjacent registers, with the lower
// halves of its elements in the first and the upper halves in the second.
struct RegSource {
  const Register* reg = nullptr;
  std::uint64_t scalar = 0;
  bool is_pair = false;
};

struct RegTarget {
  Register* reg;
  bool is_pair = false;
};

// Lane i, of `lane` bytes, holds `element` bytes from `scale` * index + `offset`.
struct Indexing {
  int element;
  int lane;
  int index;  // The bytes from one index to the next.
  int scale;
  int offset = 0;
};

// Without a register, every lane is active.
struct RegMask {
  const Register* reg = nullptr;
  bool merging = false;
};

ASCSIM_API void begin_vector_function(const Call& call);
ASCSIM_API void end_vector_function();
ASCSIM_API void memory_barrier(const Call& call, bool store_load, bool load_store,
                               bool store_store);

// Of the first `lanes` elements, every `step`th is active.
ASCSIM_API void make_mask(const Call& call, Register& dst, int width, std::int64_t lanes, int step);
// `part` says which of each two narrow lanes a change of width uses.
ASCSIM_API void compute(const Call& call, const Arithmetic& arithmetic, RegTarget dst, RegSource a,
                        RegSource b, RegMask mask, int part = 0);
ASCSIM_API void compare(const Call& call, Relation relation, Type type, Register& dst, RegSource a,
                        RegSource b, const Register& mask);
ASCSIM_API void select(const Call& call, int width, Register& dst, const Register& a,
                       const Register& b, const Register& mask);
ASCSIM_API void reduce(const Call& call, const Reduce& reduce, Group group, RegTarget dst,
                       RegSource src, const Register& mask);
ASCSIM_API void rearrange(const Call& call, Layout layout, Register& dst, const Register& a,
                          const Register& b, RegMask mask = {});
// Both results come from the sources as they were, even if they are the same registers.
ASCSIM_API void interleave(const Call& call, bool zips, int width, Register& dst0, Register& dst1,
                           const Register& src0, const Register& src1);
// Packs the active lanes. With `counts`, their bytes are added to the AR register.
ASCSIM_API void squeeze(const Call& call, int width, Register& dst, const Register& src,
                        const Register& mask, bool counts);
// Each lane gets the number of active lanes before it.
ASCSIM_API void unsqueeze(const Call& call, int width, Register& dst, const Register& mask);
// The bytes that Squeeze has counted, and those of them that StoreUnAlign has stored.
struct Squeezed {
  std::int64_t counted = 0;
  std::int64_t stored = 0;
};
ASCSIM_API Squeezed& squeezed(const Call& call);
// From the mask register of the calls on tensors.
ASCSIM_API void move_mask(const Call& call, Register& dst, int width);
ASCSIM_API void gather(const Call& call, int width, Register& dst, const Register& src,
                       const Register& indices);

ASCSIM_API void load(const Call& call, Layout layout, Register& dst, const void* address);
ASCSIM_API void store(const Call& call, Layout layout, void* address, const Register& src,
                      const Register& mask);
ASCSIM_API void store_pair(const Call& call, int width, void* address, const Register* pair,
                           const Register& mask);
ASCSIM_API void store_interleaved(const Call& call, int width, void* address, const Register& a,
                                  const Register& b);
ASCSIM_API void load_blocks(const Call& call, int width, Register& dst, const void* address,
                            std::int64_t block_stride, const Register& mask);
ASCSIM_API void store_blocks(const Call& call, int width, void* address, const Register& src,
                             std::int64_t block_stride, const Register& mask);
ASCSIM_API void load_mask(const Call& call, Pattern pattern, Register& dst, const void* address);
ASCSIM_API void store_mask(const Call& call, Pattern pattern, void* address, const Register& src);
ASCSIM_API void gather(const Call& call, Indexing indexing, Register& dst, const void* base,
                       const Register& indices, const Register& mask);
ASCSIM_API void scatter(const Call& call, Indexing indexing, void* base, const Register& src,
                        const Register& indices, const Register& mask);

ASCSIM_API void prime_unaligned(const Call& call, Unaligned& state, const void* address);
ASCSIM_API void load_unaligned(const Call& call, int width, Register& dst, Unaligned& state,
                               const void* address, std::int64_t advance);
ASCSIM_API void store_unaligned(const Call& call, int width, void* address, const Register& src,
                                Unaligned& state, std::int64_t bytes);
ASCSIM_API void finish_unaligned(const Call& call, void* address, Unaligned& state);

}  // namespace ascsim::detail
