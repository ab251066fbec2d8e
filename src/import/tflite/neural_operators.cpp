// Pools, resizes and products.
#include "import/tflite/bias.h"
#include "import/tflite/window.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/resize.h"
#include "ops/shape_composites.h"
#include "ops/spatial.h"
#include "ops/view.h"

namespace ocellus::tflite {
namespace {

using namespace ops;
using enum wire::Builtin;

PoolOptions poolOptions(const Op& op, PoolKind kind) {
  const wire::Pool& options = orDefaults(op.wire.options_as_Pool());
  return {kind, {options.kernel_y(), options.kernel_x()}, windowOf(options)};
}

ValueId activatePool(const Op& op, ValueId x) {
  return op.activate(x, orDefaults(op.wire.options_as_Pool()).activation());
}

template <PoolKind Kind>
ValueId pooling(Op& op) {
  requireRank(op.b.tensor(op.input(0)), 4, "the input");
  return activatePool(op, spatialPool(op.b, op.input(0), poolOptions(op, Kind)));
}

/// Shuffled weights are stored as blocks of 4 rows by 16 columns.
ValueId weightOf(const Op& op, int8_t order) {
  Builder& b = op.b;
  const ValueId weight = op.input(1);
  requireRank(b.tensor(weight), 2, "the weight");
  if (order == 0) return weight;
  if (order != 1) unsupported("weights in the format ", order);
  const Shape shape = op.declaredShape(1);
  require(shape.size() == 2, "the weight is declared as ", shape);
  return reshapeTo(b, transpose(b, reshapeTo(b, weight, {shape[0] / 4, shape[1] / 16, 4, 16}), {0, 2, 1, 3}), shape);
}

ValueId fullyConnected(Op& op) {
  const wire::FullyConnected& options = orDefaults(op.wire.options_as_FullyConnected());
  if (countOf(options.recipe()) != 0) unsupported("a quant_spec");
  const ValueId weight = weightOf(op, options.weight_order());
  const ValueId rows =
      options.keep_rank()
          ? op.input(0)
          : reshape(op.b, op.input(0), concat(op.b, {op.b.list({-1}), sizeOfAxes(op.b, weight, 1, 2)}, 0));
  return op.activate(matMul(op.b, rows, weight, biasOf(op), true), options.activation());
}

ValueId batchMatMul(Op& op) {
  const wire::BatchMatMul& options = orDefaults(op.wire.options_as_BatchMatMul());
  const ValueId left = options.transpose_left() ? swapLastAxes(op.b, op.input(0)) : op.input(0);
  return matMul(op.b, left, op.input(1), kNone, options.transpose_right());
}

ValueId resizeImage(Op& op, const ResizeOptions& options) {
  requireRank(op.b.tensor(op.input(0)), 4, "the input");
  return resize(op.b, op.input(0), {1, 2}, cast(op.b, op.input(1), DType::Int64), options);
}

ValueId resizeBilinear(Op& op) {
  const wire::Bilinear& options = orDefaults(op.wire.options_as_Bilinear());
  require(!options.align_corners() || !options.half_pixel(), "it has both align_corners and half_pixel_centers");
  const Coordinates unaligned = options.half_pixel() ? Coordinates::HalfPixel : Coordinates::Asymmetric;
  return resizeImage(op, {Sampling::Linear, options.align_corners() ? Coordinates::AlignCorners : unaligned});
}

ValueId resizeNearest(Op& op) {
  const wire::Nearest& options = orDefaults(op.wire.options_as_Nearest());
  if (options.align_corners() && options.half_pixel()) unsupported("both align_corners and half_pixel_centers");
  if (options.align_corners()) return resizeImage(op, {Sampling::RoundHalfUp, Coordinates::AlignCorners});
  return resizeImage(op, {Sampling::Floor, options.half_pixel() ? Coordinates::PixelCentre : Coordinates::Asymmetric});
}

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {AVERAGE_POOL_2D, pooling<PoolKind::Average>},
    {BATCH_MATMUL, batchMatMul},
    {FULLY_CONNECTED, fullyConnected},
    {L2_POOL_2D,
     [](Op& op) { return activatePool(op, lpPool(op.b, op.input(0), 2, poolOptions(op, PoolKind::Average))); }},
    {MAX_POOL_2D, pooling<PoolKind::Max>},
    {RESIZE_BILINEAR, resizeBilinear},
    {RESIZE_NEAREST_NEIGHBOR, resizeNearest},
};

}  // namespace

Table neuralOperators() { return kOperators; }

}  // namespace ocellus::tflite
