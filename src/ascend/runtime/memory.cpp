#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <deque>
#include <map>
#include <mutex>

#include "acl/acl_rt.h"
#include "ascend/runtime/handles.h"
#include "ascend/runtime/runtime.h"

namespace fusedops::acl {
namespace {

enum class Side : std::uint8_t { host, device };

/// Each allocation is a mapping of its own. The latest freed ones keep their addresses, without
/// their pages, so that a stale pointer is known for what it is.
class Heap {
 public:
  void* allocate(std::size_t bytes, Side side) {
    if (bytes == 0) throw Error(ACL_ERROR_INVALID_PARAM, "size is 0; expected at least 1");
    const auto map = [bytes] {
      return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    };
    const std::scoped_lock lock(mutex_);
    void* start = map();
    if (start == MAP_FAILED) {
      shorten_freed(0);
      start = map();
    }
    if (start == MAP_FAILED) {
      throw Error(ACL_ERROR_RT_MEMORY_ALLOCATION, "could not allocate {} bytes", bytes);
    }
    blocks_[start] = {bytes, side};
    return start;
  }

  void release(void* start, Side side) {
    constexpr std::size_t most_remembered = 256;
    constexpr std::size_t most_bytes_kept = std::size_t{256} << 20U;
    const std::scoped_lock lock(mutex_);
    const auto found = blocks_.find(start);
    if (found == blocks_.end() || found->second.side != side) {
      throw Error(ACL_ERROR_RT_PARAM_INVALID, "{} is not an address from {}", start,
                  side == Side::device ? "aclrtMalloc" : "aclrtMallocHost");
    }
    Block& block = found->second;
    if (block.is_freed) throw Error(ACL_ERROR_RT_PARAM_INVALID, "{} was freed already", start);
    freed_.push_back(start);
    block.is_freed = true;
    madvise(start, block.bytes, MADV_DONTNEED);
    if (freed_.size() > most_remembered) {
      munmap(freed_.front(), blocks_.extract(freed_.front()).mapped().bytes);
      freed_.pop_front();
    }
    shorten_freed(most_bytes_kept);
  }

  void check(std::string_view name, const void* start, std::size_t bytes, int error_code) {
    const std::scoped_lock lock(mutex_);
    const auto after = blocks_.upper_bound(start);
    if (bytes == 0 || after == blocks_.begin()) return;
    const auto& [base, block] = *std::prev(after);
    const std::size_t offset =
        reinterpret_cast<std::uintptr_t>(start) - reinterpret_cast<std::uintptr_t>(base);
    constexpr std::size_t page = 4096;
    if (offset / page > (block.bytes - 1) / page) return;
    if (block.is_freed) throw Error(error_code, "{} is in memory that was freed", name);
    if (offset > block.bytes || bytes > block.bytes - offset) {
      throw Error(error_code, "{} needs {} bytes from byte {} of an allocation of {}", name, bytes,
                  offset, block.bytes);
    }
  }

 private:
  struct Block {
    std::size_t bytes;
    Side side;
    bool is_freed = false;
  };

  /// Cuts freed blocks to their first page, but for the latest that fit in `room` bytes. Their
  /// addresses count against the process's limit, and a stale pointer is mostly to the start.
  void shorten_freed(std::size_t room) {
    const auto page = static_cast<std::size_t>(getpagesize());
    for (std::size_t i = freed_.size(); i-- > 0;) {
      void* start = freed_[i];
      std::size_t& bytes = blocks_.at(start).bytes;
      if (bytes <= room) {
        room -= bytes;
      } else if (bytes > page) {
        munmap(static_cast<std::byte*>(start) + page, bytes - page);
        bytes = page;
      }
    }
  }

  std::mutex mutex_;
  std::map<const void*, Block> blocks_;
  std::deque<void*> freed_;
};

void check_destination(void* to, std::size_t most, std::string_view most_name, std::size_t count) {
  if (count > most) {
    throw Error(ACL_ERROR_INVALID_PARAM, "count is {}; expected at most {}, {}", count, most_name,
                most);
  }
  if (count != 0) {
    check_range("the destination", not_null(to, "the destination"), count, ACL_ERROR_INVALID_PARAM);
  }
}

aclError copy(const char* function, void* to, std::size_t most, const void* from, std::size_t count,
              aclrtStream stream) {
  return c_call(function, [&] {
    const auto check = [=] {
      check_destination(to, most, "destMax", count);
      if (count != 0) {
        check_range("the source", not_null(from, "the source"), count, ACL_ERROR_INVALID_PARAM);
      }
    };
    check();
    submit(stream, [=] {
      check();  // A graph may be replayed after its memory is freed.
      if (count != 0) std::memmove(to, from, count);
    });
  });
}

}  // namespace

void check_range(std::string_view name, const void* start, std::size_t bytes, int error_code) {
  lasting<Heap>().check(name, start, bytes, error_code);
}

}  // namespace fusedops::acl

using namespace fusedops::acl;

aclError aclrtMalloc(void** devPtr, size_t size, aclrtMemMallocPolicy /*policy*/) {
  return c_call(__func__, [&] {
    void*& result = *not_null(devPtr, "devPtr");
    require_device();
    result = lasting<Heap>().allocate(size, Side::device);
  });
}

aclError aclrtFree(void* devPtr) {
  return c_call(__func__,
                [&] { lasting<Heap>().release(not_null(devPtr, "devPtr"), Side::device); });
}

aclError aclrtMallocHost(void** hostPtr, size_t size) {
  return c_call(__func__, [&] {
    void*& result = *not_null(hostPtr, "hostPtr");
    result = lasting<Heap>().allocate(size, Side::host);
  });
}

aclError aclrtFreeHost(void* hostPtr) {
  return c_call(__func__,
                [&] { lasting<Heap>().release(not_null(hostPtr, "hostPtr"), Side::host); });
}

aclError aclrtMemset(void* devPtr, size_t maxCount, int32_t value, size_t count) {
  return c_call(__func__, [&] {
    check_destination(devPtr, maxCount, "maxCount", count);
    if (count != 0) std::memset(devPtr, value, count);
  });
}

aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                     aclrtMemcpyKind /*kind*/) {
  return copy(__func__, dst, destMax, src, count, nullptr);
}

aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                          aclrtMemcpyKind /*kind*/, aclrtStream stream) {
  return copy(__func__, dst, destMax, src, count, stream);
}
