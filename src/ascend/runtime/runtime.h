#pragma once

// What the parts of fusedops-acl ask of one another. All throw `Error`.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "aclnn/acl_meta.h"
#include "fusedops/device.h"

namespace fusedops::acl {

/// What `aclInit` chose, or without that, what it would.
Device chosen_device(int error_code);

/// That some thread has called `aclrtSetDevice`.
void require_device();

/// Bytes that begin in an allocation must end in it, and it must not be freed. Any other address is
/// the program's own host memory.
void check_range(std::string_view name, const void* start, std::size_t bytes, int error_code);

/// Does the work now, or records it if the stream is capturing.
void submit(aclrtStream stream, const std::function<void()>& work);

/// Gives a descriptor a new storage.
void set_storage(const aclTensor* tensor, void* storage);

}  // namespace fusedops::acl
