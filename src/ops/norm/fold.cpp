// From a call of any of the norms to the one problem that their engines take.

#include "core/call.h"
#include "core/shape.h"
#include "ops/norm/norm.h"

namespace fusedops::ops {

using namespace core;

namespace {

template <class Element>
Strided<Element> along_last_axis(const ConstTensorView* view, std::int64_t n) {
  if (view == nullptr) return {};
  return {static_cast<Element*>(const_cast<void*>(view->data)),
          n == 1 ? 1 : broadcast_stride(*view, 0)};
}

Strided<float> statistic(const ConstTensorView* view) {
  return along_last_axis<float>(view, view == nullptr ? 0 : broadcast_extent(view->shape, 0));
}

}  // namespace

NormTensors norm_tensors(const Call& call) {
  NormTensors t{};
  const auto by_slot = [&](std::initializer_list<const ConstTensorView**> parts) {
    const auto* given = call.tensors.begin();
    for (const ConstTensorView** part : parts) {
      if (const MaybeTensor& view = *given++) *part = &*view;
    }
  };
  if (call.op == &layer_norm_fwd) {
    by_slot({&t.x, &t.weight, &t.bias, &t.z, &t.y, &t.mean, &t.rstd});
  } else if (call.op == &add_rms_norm) {
    by_slot({&t.x, &t.residual, &t.weight, &t.y, &t.sum});
  } else if (call.op == &silu_mul_quant) {
    by_slot({&t.z, &t.x, &t.smooth, &t.y, &t.scale});
  } else if (call.op == &rms_norm_quant) {
    by_slot({&t.x, &t.weight, &t.residual, &t.smooth, &t.y, &t.scale, &t.sum});
  } else {
    throw std::logic_error("the call is not a norm's");
  }
  if (t.residual == nullptr) t.sum = nullptr;
  return t;
}

LayerNormProblem fold_norm(const Call& call) {
  const NormTensors t = norm_tensors(call);
  const Dims& shape = t.y->shape;
  const std::int64_t n = broadcast_extent(shape, 0);
  LayerNormProblem p;
  p.options = norm_options(call);
  p.dtype = t.x->dtype;
  p.weight_dtype = (t.weight != nullptr ? t.weight : t.x)->dtype;
  p.smooth_dtype = (t.smooth != nullptr ? t.smooth : t.x)->dtype;
  p.y_dtype = t.y->dtype;
  p.rows = element_count(shape).value_or(0) / n;
  p.width = group_width(shape, p.options);
  p.groups = n / p.width;
  p.x = along_last_axis<const void>(t.x, n);
  p.z = along_last_axis<const void>(t.z, n);
  p.residual = along_last_axis<const void>(t.residual, n);
  p.weight = along_last_axis<const void>(t.weight, n);
  p.bias = along_last_axis<const void>(t.bias, n);
  p.smooth = along_last_axis<const void>(t.smooth, n);
  p.y = along_last_axis<void>(t.y, n);
  p.sum = along_last_axis<void>(t.sum, n);
  if (!p.options.is_rms_norm) p.mean = statistic(t.mean);
  p.rstd = statistic(t.rstd);
  p.scale = statistic(t.scale);

  // Only `layer_norm_fwd` has groups, and it has no sum.
  p.loops.wrap(
      {p.groups, {p.y.stride * p.width, p.x.stride * p.width, p.z.stride * p.width, 0, p.rows, 1}});
  std::int64_t rows_inside = 1;
  for (std::size_t depth = 1; depth < shape.rank(); ++depth) {
    const auto stride = [depth](const ConstTensorView* view) {
      return view != nullptr ? broadcast_stride(*view, depth) : 0;
    };
    const std::int64_t extent = broadcast_extent(shape, depth);
    p.loops.wrap({extent,
                  {stride(t.y), stride(t.x), stride(t.z != nullptr ? t.z : t.residual),
                   stride(t.sum), t.scale != nullptr ? stride(t.scale) : rows_inside, 0}});
    rows_inside *= extent;
  }
  return p;
}

}  // namespace fusedops::ops
