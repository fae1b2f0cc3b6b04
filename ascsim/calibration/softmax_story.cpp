// Softmax of each row of 256 x 2048 floats on 32 cores, in eight steps of tuning. Each was launched
// once, and so cold.

#include <array>

#include "rows.h"

namespace calibration {
namespace {

using Floats = LocalTensor<float>;
using Register = Reg::RegTensor<float>;
using Reg::ReduceType;

constexpr uint32_t width = 2048;
constexpr uint32_t lanes = 64;
constexpr uint32_t own_rows = 8;
constexpr auto merging = Reg::MaskMergeMode::MERGING;

void by_calls(const Floats& y, const Floats& x, const Floats& work) {
  const Floats total = work[width];
  const auto then = [] { PipeBarrier<PIPE_V>(); };
  ReduceMax(total, x, work, width), then();
  Adds(x, x, -total.GetValue(0), width), then();
  Exp(y, x, width), then();
  ReduceSum(total, y, work, width), then();
  Muls(y, y, 1 / total.GetValue(0), width);
}

/// The three passes over `rows` rows at a time, with `chains` running totals for each row.
template <int rows, int chains>
struct Passes {
  /// Calls `body(row, chain, offset, mask)` for each register.
  template <class Body>
  static void each_register(Body body) {
    for (uint32_t at = 0, left = width; at < width; at += chains * lanes) {
      for (int chain = 0; chain < chains; ++chain) {
        Reg::MaskReg mask = Reg::UpdateMask<float>(left);
        for (int row = 0; row < rows; ++row) {
          body(row, chain, row * width + at + chain * lanes, mask);
        }
      }
    }
  }

  /// Leaves the maximum or the sum of what `get` gives in the first lane of `totals`.
  template <ReduceType type, class Get>
  void reduce(Get get) {
    const auto add = [](Register& total, Register& more, Reg::MaskReg& mask) {
      type == ReduceType::MAX ? Reg::Max<float, merging>(total, total, more, mask)
                              : Reg::Add<float, merging>(total, total, more, mask);
    };
    std::array<std::array<Register, chains>, rows> running;
    for (auto& of_row : running) {
      for (Register& total : of_row) Reg::Duplicate(total, 0.0F);
    }
    each_register([&](int row, int chain, uint32_t at, Reg::MaskReg& mask) {
      get(row, at, mask);
      add(running[row][chain], values[row], mask);
    });
    for (int row = 0; row < rows; ++row) {
      for (int chain = 1; chain < chains; ++chain) add(running[row][0], running[row][chain], all);
      Reg::Reduce<type>(totals[row], running[row][0], all);
    }
  }

  void find_maxima(__ubuf__ float* x) {
    reduce<ReduceType::MAX>(
        [&](int row, uint32_t at, auto&) { Reg::LoadAlign(values[row], x + at); });
  }

  void exponential(__ubuf__ float* x, int row, uint32_t at, Reg::MaskReg& mask) {
    Reg::LoadAlign(values[row], x + at);
    Reg::Sub(values[row], values[row], maxima[row], mask);
    Reg::Exp(values[row], values[row], mask);
  }

  /// The exponentials go to y, if there is one.
  void find_sums(__ubuf__ float* y, __ubuf__ float* x) {
    reduce<ReduceType::SUM>([&](int row, uint32_t at, Reg::MaskReg& mask) {
      exponential(x, row, at, mask);
      if (y != nullptr) Reg::StoreAlign(y + at, values[row], mask);
    });
  }

  /// The exponentials are made again from x, if there is one.
  void divide(__ubuf__ float* y, __ubuf__ float* x) {
    each_register([&](int row, int /*chain*/, uint32_t at, Reg::MaskReg& mask) {
      x != nullptr ? exponential(x, row, at, mask) : Reg::LoadAlign(values[row], y + at);
      Reg::Div(values[row], values[row], totals[row], mask);
      Reg::StoreAlign(y + at, values[row], mask);
    });
  }

  void put(__ubuf__ float* scalars) {
    for (int row = 0; row < rows; ++row) {
      Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(scalars + row, totals[row],
                                                                     all);
    }
  }

  static void get(std::array<Register, rows>& to, __ubuf__ float* scalars) {
    for (int row = 0; row < rows; ++row) {
      Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(to[row], scalars + row);
    }
  }

  void spread(std::array<Register, rows>& to) {
    for (int row = 0; row < rows; ++row) Reg::Duplicate(to[row], totals[row], all);
  }

  std::array<Register, rows> values, maxima, totals;
  Reg::MaskReg all = Reg::CreateMask<float>();
};

/// A function for each pass. They hand on a row's total through UB.
template <int rows, int chains>
void by_three_functions(const Floats& y, const Floats& x, const Floats& work) {
  __ubuf__ float* const out = y.GetPhyAddr();
  __ubuf__ float* const in = x.GetPhyAddr();
  __ubuf__ float* const scalars = work.GetPhyAddr();
  __VEC_SCOPE__ {
    Passes<rows, chains> passes;
    passes.find_maxima(in);
    passes.put(scalars);
  }
  __VEC_SCOPE__ {
    Passes<rows, chains> passes;
    passes.get(passes.maxima, scalars);
    passes.find_sums(out, in);
    passes.put(scalars);
  }
  __VEC_SCOPE__ {
    Passes<rows, 1> passes;
    passes.get(passes.totals, scalars);
    passes.divide(out, nullptr);
  }
}

template <bool keeps_exponentials>
void by_one_function(const Floats& y, const Floats& x, const Floats& /*work*/) {
  __ubuf__ float* const out = y.GetPhyAddr();
  __ubuf__ float* const in = x.GetPhyAddr();
  __VEC_SCOPE__ {
    Passes<2, 1> passes;
    passes.find_maxima(in);
    passes.spread(passes.maxima);
    passes.find_sums(keeps_exponentials ? out : nullptr, in);
    passes.spread(passes.totals);
    if (keeps_exponentials) Reg::LocalMemBar<Reg::MemType::VEC_STORE, Reg::MemType::VEC_LOAD>();
    passes.divide(out, keeps_exponentials ? nullptr : in);
  }
}

/// `compute` takes `rows` rows at a time.
Row story(const std::string& step, uint32_t tile_rows, uint32_t rows, decltype(by_calls)* compute) {
  constexpr int blocks = 32;
  const uint32_t count = tile_rows * width;
  const auto kernel = [=](GM_ADDR x, GM_ADDR y, GM_ADDR) {
    const auto slot = [&](int which) { return local<float>(which * count * sizeof(float), count); };
    const auto start = [&](std::int64_t i) { return GetBlockIdx() * own_rows * width + i * count; };
    pipeline(
        own_rows / tile_rows, 2,
        [&](std::int64_t i, int b) { DataCopy(slot(b), global<float>(x)[start(i)], count); },
        [&](std::int64_t, int b) {
          for (uint32_t at = 0; at < count; at += rows * width) {
            compute(slot(2 + b)[at], slot(b)[at], slot(4));
          }
        },
        [&](std::int64_t i, int b) { DataCopy(global<float>(y)[start(i)], slot(2 + b), count); });
  };
  return {"softmax_story_950_" + step,
          blocks,
          std::int64_t{blocks} * own_rows * width * 4,
          kernel,
          1,
          {.auto_sync = true, .vf_fusion = false}};
}

}  // namespace

// Step 4 asks for the next tile before it computes. The scalar pipe is that far ahead anyway.
Rows softmax_story_rows() {
  return {story("0", 2, 1, by_calls),
          story("1", 2, 1, by_three_functions<1, 1>),
          story("2", 2, 1, by_three_functions<1, 2>),
          story("3", 2, 2, by_three_functions<2, 1>),
          story("4", 2, 2, by_three_functions<2, 1>),
          story("5", 4, 2, by_three_functions<2, 1>),
          story("6", 4, 2, by_one_function<false>),
          story("7", 4, 2, by_one_function<true>)};
}

}  // namespace calibration
