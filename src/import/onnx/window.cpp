#include "import/onnx/window.h"

namespace ocellus::onnx {

size_t spatialAxesOf(const Op& op) {
  require(op.b.rank(op.input(0)) >= 3, "the input is ", op.b.tensor(op.input(0)), ", which has no spatial axis");
  return op.b.rank(op.input(0)) - 2;
}

ops::Window windowOf(Op& op, size_t axes) {
  using enum ops::Padding;
  static constexpr ops::Padding kRules[] = {Explicit, Explicit, SameUpper, SameLower};
  if (axes > 3) unsupported("more than three spatial axes");
  const size_t rule = op.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  const Dims stated = op.dims("pads");
  const Dims pads = rule == 0 && !stated.empty() ? stated : Dims::filled(2 * axes, 0);
  const Dims ones = Dims::filled(axes, 1);
  const ops::Window window{op.dims("strides", ones), op.dims("dilations", ones), kRules[rule],
                           pads.slice(0, pads.size() / 2), pads.slice(pads.size() / 2, pads.size())};
  window.check(axes);
  return window;
}

ops::PoolOptions poolOptions(Op& op, ops::PoolKind kind) {
  require(op.find("kernel_shape") != nullptr, "the attribute 'kernel_shape' is missing");
  return {kind, op.dims("kernel_shape"), windowOf(op, spatialAxesOf(op)),
          op.flag("ceil_mode") ? ops::Rounding::CeilInside : ops::Rounding::Floor};
}

}  // namespace ocellus::onnx
