// Who last touched each byte, as far as a later access could conflict with it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "check/footprint.h"
#include "check/order.h"

namespace ascsim::detail {

struct Touch {
  Call call;
  std::int64_t time;
  Pipe pipe;
  bool writes;
  bool is_atomic = false;
  std::int32_t epoch = 0;  // Of an access to global memory.
};

// For each byte of UB, its last write and each pipe's last read since.
class UbHistory {
 public:
  explicit UbHistory(int blocks) : blocks_(blocks) {}

  void clear() {
    for (auto& records : blocks_) records.clear();
  }

  // Calls on_conflict(earlier, bytes) for each touch of these bytes where either side writes.
  template <typename OnConflict>
  void record(const BlockUse& use, const Touch& touch, OnConflict on_conflict) {
    std::vector<Record>& records = blocks_[use.block];
    for (std::size_t i = 0; i < records.size();) {
      Record& record = records[i];
      const std::uint32_t shared = record.bytes & use.bytes;
      if (shared != 0 && (touch.writes || record.touch.writes)) on_conflict(record.touch, shared);
      if (touch.writes || (!record.touch.writes && record.touch.pipe == touch.pipe)) {
        record.bytes &= ~shared;
      }
      if (record.bytes != 0) {
        ++i;
      } else {
        record = records.back();
        records.pop_back();
      }
    }
    records.push_back({touch, use.bytes});
  }

 private:
  struct Record {
    Touch touch;
    std::uint32_t bytes;
  };
  std::vector<std::vector<Record>> blocks_;
};

// Every access of one core to one region of global memory.
struct RegionHistory {
  // The accesses of one call that have one shape.
  struct Stream {
    Touch touch;
    Trail trail;
  };

  void record(const Touch& touch, const Footprint& footprint) {
    std::vector<Stream>& streams = touch.writes ? writes : reads;
    const Key key{touch.call.file, touch.call.line,       touch.pipe, touch.writes, touch.is_atomic,
                  touch.epoch,     footprint.shape_hash()};
    const auto [entry, is_new] = index_.try_emplace(key, streams.size());
    if (is_new) streams.push_back({touch, {}});
    streams[entry->second].trail.add(footprint);
  }

  // For when no later access of this core can race with any so far.
  void retire() {
    for (std::vector<Stream>* streams : {&writes, &reads}) {
      std::ranges::move(std::exchange(*streams, {}), std::back_inserter(retired));
    }
    index_.clear();
  }

  // In the order of their first access.
  std::vector<Stream> reads;
  std::vector<Stream> writes;
  std::vector<Stream> retired;

 private:
  using Key = std::tuple<const char*, int, Pipe, bool, bool, std::int32_t, std::size_t>;
  std::map<Key, std::size_t> index_;
};

// For each core, what is certain to have finished there. It is empty if nothing is.
using Knowledge = std::vector<Clock>;

struct GmHistory {
  void retire() {
    for (auto& [region, history] : regions) history.retire();
  }

  std::map<int, RegionHistory> regions;
  std::vector<Knowledge> epochs{1};
};

}  // namespace ascsim::detail
