#include "harness/trial.h"

#include <omp.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <stdexcept>
#include <utility>

#include "api/dispatch.h"
#include "core/shape.h"
#include "harness/elements.h"

namespace fusedops::harness {
namespace {

constexpr std::align_val_t buffer_alignment{64};
constexpr std::int64_t output_margin = 80;  // Elements: more than the widest block.

/// The case's tensors, with their own checks passed, before any has memory.
core::Call lay_out(const Case& c) {
  alignas(std::int64_t) static const std::byte nowhere{};
  const core::Operator& op = *c.op;
  core::Call call(op);
  call.options = c.options;
  core::OutputShapes shapes;
  for (std::size_t slot = 0; slot < op.tensors.size(); ++slot) {
    if (slot == op.inputs) require(core::check_inputs(call, shapes));
    if (slot < op.inputs && !c.tensors[slot]) continue;
    const Layout layout = c.tensors[slot].value_or(Layout{});
    const Dims& shape = slot < op.inputs ? layout.shape : shapes[slot - op.inputs].dims;
    call.tensors[slot].emplace(
        &nowhere, layout.dtype.value_or(slot == 0 ? c.dtype : call.type_for(slot)), shape,
        layout.strides.rank() == 0 ? contiguous_strides(shape) : layout.strides);
  }
  return call;
}

/// The elements that a buffer needs for a tensor, with a margin after one that is written.
std::int64_t reach(const Case& c, const core::Call& call, std::size_t slot) {
  const std::optional<std::int64_t> span =
      core::is_empty(call[slot].shape) ? 0 : core::byte_span(call[slot]);
  if (!span) throw std::bad_alloc();
  return c.tensors[slot].value_or(Layout{}).offset + *span / element_size(call[slot].dtype) +
         (c.op->tensors[slot].is_written() ? output_margin : 0);
}

Distribution values_for(const Case& c, std::size_t slot) {
  if (!c.op->tensors[slot].is_read()) return {};
  Distribution values{.mean = slot == 0 && c.values == Values::shifted ? 100.0 : 0.0,
                      .extreme = c.values == Values::extreme || c.values == Values::finite,
                      .finite = c.values == Values::finite};
  reference_of(*c.op).adjust(c, slot, values);
  return values;
}

/// Those of the tensors that the call has.
std::vector<std::size_t> slots_of(const core::Call& call) {
  std::vector<std::size_t> slots;
  for (std::size_t slot = 0; slot < call.op->tensors.size(); ++slot) {
    if (call.tensors[slot]) slots.push_back(slot);
  }
  return slots;
}

void copy_elements(const ConstTensorView& from, const TensorView& to) {
  const std::int64_t size = element_size(from.dtype);
  for (std::int64_t index = 0, rows = row_count(from.shape); index < rows; ++index) {
    const Row row(from, from.shape, index);
    for (std::int64_t i = 0, n = row_length(from.shape); i < n; ++i) {
      const std::int64_t offset = row.offset(i) * size;
      std::copy_n(static_cast<const std::byte*>(from.data) + offset, size,
                  static_cast<std::byte*>(to.data) + offset);
    }
  }
}

}  // namespace

void require(const Status& status) {
  if (!status.ok()) throw std::invalid_argument(status.message());
}

void Trial::Free::operator()(std::byte* bytes) const { operator delete(bytes, buffer_alignment); }

void* Trial::allocate(DType dtype, std::int64_t count) {
  const std::size_t size = count * element_size(dtype);
  buffers_.push_back({{static_cast<std::byte*>(operator new(size, buffer_alignment)), {}}, size});
  return buffers_.back().bytes.get();
}

double Trial::bytes_needed(const Case& c) {
  const core::Call call = lay_out(c);
  double data = 0;
  for (const std::size_t slot : slots_of(call)) {
    data += static_cast<double>(reach(c, call, slot)) *
            static_cast<double>(element_size(call[slot].dtype));
  }
  const auto threads = std::min<std::int64_t>(omp_get_max_threads(), row_count(call[0].shape));
  // `judge` keeps a copy.
  return 2 * data + static_cast<double>(threads) * reference_of(*c.op).judge_bytes(call);
}

Trial::Trial(Case description, std::uint64_t seed)
    : case_(std::move(description)), call_(lay_out(case_)) {
  const auto filled = [&](std::size_t like, std::int64_t count) {
    void* data = allocate(call_[like].dtype, count);
    fill(data, call_[like].dtype, count, values_for(case_, like), seed * 32 + buffers_.size());
    return static_cast<std::byte*>(data);
  };
  std::int64_t shared_size = 0;
  for (const std::size_t slot : slots_of(call_)) {
    if (!is_shared(slot)) continue;
    shared_size = std::max(shared_size, reach(case_, call_, slot) + output_margin);
  }
  std::byte* shared = filled(0, shared_size);
  for (const std::size_t slot : slots_of(call_)) {
    const Layout layout = case_.tensors[slot].value_or(Layout{});
    ConstTensorView view = call_[slot];
    view.data = (is_shared(slot) ? shared : filled(slot, reach(case_, call_, slot))) +
                layout.offset * element_size(view.dtype);
    call_.tensors[slot] = view;
    for (std::int64_t i = 0; const std::int64_t index : layout.indices) {
      write_index(call_.writable(slot).data, view.dtype, i++ * view.strides[0], index);
    }
  }
}

Status Trial::run(const Context& context) const { return api::run(call_, context); }

core::Call Trial::call_in(const std::vector<void*>& copies) const {
  core::Call moved = call_;
  const std::vector<std::span<std::byte>> spans = memory();
  for (std::optional<ConstTensorView>& view : moved.tensors) {
    if (!view) continue;
    const void*& data = view->data;
    const auto address = reinterpret_cast<std::uintptr_t>(std::exchange(data, nullptr));
    for (std::size_t i = 0; i < spans.size(); ++i) {
      const std::size_t offset = address - reinterpret_cast<std::uintptr_t>(spans[i].data());
      if (offset < spans[i].size()) data = static_cast<std::byte*>(copies[i]) + offset;
    }
  }
  return moved;
}

std::vector<std::span<std::byte>> Trial::memory() const {
  std::vector<std::span<std::byte>> spans;
  for (const auto& [bytes, size] : buffers_) {
    if (size != 0) spans.emplace_back(bytes.get(), size);
  }
  return spans;
}

Verdict Trial::run_and_judge(const Context& context) const {
  return judge([&] { require(run(context)); });
}

Verdict Trial::judge(const std::function<void()>& call) const {
  const std::vector<std::span<std::byte>> spans = memory();
  std::vector<std::vector<std::byte>> copies(spans.size());
  std::vector<void*> addresses(spans.size());
  for (std::size_t i = 0; i < spans.size(); ++i) {
    copies[i].assign(spans[i].begin(), spans[i].end());
    addresses[i] = copies[i].data();
  }
  const core::Call before = call_in(addresses);

  call();

  const core::Operator& op = *call_.op;
  Verdict verdict = reference_of(op).judge(before, call_);
  for (const std::size_t slot : slots_of(call_)) {
    if (op.tensors[slot].is_written()) copy_elements(call_[slot], before.writable(slot));
  }
  for (std::size_t i = 0; i < spans.size(); ++i) {
    if (std::memcmp(copies[i].data(), spans[i].data(), spans[i].size()) == 0) continue;
    verdict.failure = "a byte outside the output has changed";
  }
  return verdict;
}

Traffic Trial::traffic() const {
  Traffic traffic;
  if (call_.is_empty()) return traffic;
  // Inputs that share a buffer cover it together, so its parts stand for them in turn.
  std::byte* shared = buffers_[0].bytes.get();
  for (const std::size_t slot : slots_of(call_)) {
    const TensorView view = call_.writable(slot);
    const std::size_t size = core::element_count(view.shape).value_or(0) * element_size(view.dtype);
    auto* data = static_cast<std::byte*>(view.data);
    if (size == 0) continue;
    if (call_.op->tensors[slot].is_written()) {
      const bool is_main = slot == call_.op->inputs;
      traffic.writes.emplace(is_main ? traffic.writes.begin() : traffic.writes.end(), data, size);
    }
    if (!call_.op->tensors[slot].is_read()) continue;
    traffic.reads.emplace_back(is_shared(slot) ? std::exchange(shared, shared + size) : data, size);
  }
  return traffic;
}

}  // namespace fusedops::harness
