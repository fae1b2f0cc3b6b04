// The library's side of DataCopy and DataCopyPad.
#pragma once

#include <array>
#include <cstdint>

#include "ascsim/detail/types.h"

namespace ascsim::detail {

// In bytes. A gap runs from the end of one burst to the start of the next, and in UB a burst ends
// on a block boundary unless the copy is compact.
struct Bursts {
  std::int64_t count;
  std::int64_t bytes;
  std::int64_t source_gap;
  std::int64_t destination_gap;
  bool compact = false;
  bool any_address = false;  // In global memory; otherwise it is aligned to an element.
};

struct Padding {
  int element_bytes = 1;
  bool has_value = false;
  std::int64_t left = 0;  // Elements.
  std::int64_t right = 0;
  std::uint64_t value = 0;
};

// Strides are in bytes, from start to start.
struct CopyLoop {
  std::int64_t count = 1;
  std::int64_t source_stride = 0;
  std::int64_t destination_stride = 0;
};

// In elements.
struct NdDimension {
  std::int64_t size = 1;
  std::int64_t source_stride = 0;
  std::int64_t destination_stride = 0;
  std::int64_t left = 0;
  std::int64_t right = 0;
};

struct NdCopy {
  std::array<NdDimension, 5> dimensions{};  // The innermost first.
  int element_bytes = 1;
  bool pads_with_nearest = false;
  std::uint64_t constant = 0;
};

// The one burst that DataCopy makes of `count` elements.
ASCSIM_API Bursts whole_blocks(const Call& call, std::int64_t count, int element_bytes);

ASCSIM_API void copy(const Call& call, const Local& to, const Global& from, const Bursts& bursts,
                     const Padding& padding);
ASCSIM_API void copy(const Call& call, const Global& to, const Local& from, const Bursts& bursts,
                     int element_bytes);
ASCSIM_API void copy(const Call& call, const Local& to, const Local& from, const Bursts& bursts);
ASCSIM_API void copy(const Call& call, const Local& to, const Global& from, const NdCopy& shape);

ASCSIM_API void set_pad_value(const Call& call, std::uint64_t value);
ASCSIM_API void set_copy_loops(const Call& call, bool inbound, CopyLoop inner, CopyLoop outer);
ASCSIM_API void invalidate_nd_cache(const Call& call);

}  // namespace ascsim::detail
