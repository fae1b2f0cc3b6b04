// An instruction's way to one operand in UB. It moves the data, checks the bounds, and records
// every byte in the instruction.
#pragma once

#include <cstdint>

#include "check/overlap.h"
#include "machine/core.h"

namespace ascsim::detail {

enum class Direction : std::uint8_t { reads, writes };

class Port {
 public:
  // Offsets count from the tensor's address, which must be a multiple of `alignment`.
  Port(Core& core, const char* name, const Local& tensor, Direction direction,
       int alignment = block_bytes);

  // Goes on in another tensor, for an operand that is a list of them.
  void move_to(const Local& tensor, int alignment = block_bytes);

  // Records the use of a run of bytes, and returns their address.
  std::int64_t use(std::int64_t offset, std::int64_t bytes, std::int64_t repeat = 0);

  // A run of bytes, at `at` in the vector.
  void load(Vector& to, int at, std::int64_t offset, int bytes, std::int64_t repeat);
  void store(const Vector& from, int at, std::int64_t offset, int bytes, std::int64_t repeat);
  // The active bytes of one repeat, whose blocks are `block_stride` blocks apart.
  void load(Vector& to, std::int64_t offset, std::int64_t block_stride, const ByteMask& active,
            std::int64_t repeat);
  void store(const Vector& from, std::int64_t offset, std::int64_t block_stride,
             const ByteMask& active, std::int64_t repeat);

  // Runs of any length, for copies and scalars.
  void write(std::int64_t offset, const void* from, std::int64_t bytes);
  // From the instruction's global memory, which may never have been written.
  void read_in(std::int64_t offset, const std::uint8_t* from, std::int64_t bytes);
  // With the marks of what was never written.
  void read(std::int64_t offset, std::uint8_t* to, std::uint8_t* unknown, std::int64_t bytes);
  void write(std::int64_t offset, const std::uint8_t* from, const std::uint8_t* unknown,
             std::int64_t bytes);
  void write_unknown(std::int64_t offset, std::int64_t bytes);
  // The data leaves the checker's sight, so it must have been written.
  void read_out(std::int64_t offset, void* to, std::int64_t bytes, const char* destination);

  // This port is the destination.
  void check_overlap(const Port& source, Sharing sharing, bool may_accumulate = false) const;

 private:
  void check_bounds(Range range);
  std::int64_t use_block(std::int64_t offset, std::uint32_t bytes, std::int64_t repeat);

  Core& core_;
  UbAccess& access_;
  Local tensor_;
  std::int64_t limit_ = 0;  // An access that ends at or below this needs no second look.
};

inline Local advanced(Local tensor, std::int64_t bytes) {
  tensor.address += bytes;
  return tensor;
}

// Memory that the API uses on its own account, outside any tensor of the kernel's.
inline Local internal_memory(std::int64_t address, std::int64_t end) {
  return {.address = address, .end = end, .internal = true};
}

}  // namespace ascsim::detail
