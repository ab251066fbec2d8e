// Shapes and data movement.
#include <algorithm>

#include "import/common_translations.h"
#include "import/tflite/constants.h"
#include "import/tflite/operator.h"
#include "ops/bit_cast.h"
#include "ops/checks.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::tflite {
namespace {

using namespace ops;
using namespace translations;
using enum wire::Builtin;

ValueId concatenation(Op& op) {
  const wire::Concatenation& options = orDefaults(op.wire.options_as_Concatenation());
  return op.activate(concat(op.b, op.inputs(), options.axis()), options.activation());
}

ValueId mirrorPad(Op& op) {
  const bool symmetric = orDefaults(op.wire.options_as_SymmetricPad()).value();
  return padByPairs(op.b, op.input(0), op.input(1), symmetric ? PadMode::Symmetric : PadMode::Reflect, kNone);
}

ValueId constantPad(Op& op) {
  return padByPairs(op.b, op.input(0), op.input(1), PadMode::Constant, op.optionalInput(2));
}

ValueId reshapeTensor(Op& op) {
  // A second input that is no vector need not have any data.
  const ValueId shape = op.hasInput(1) && op.declaredShape(1).size() <= 1 ? op.input(1) : kNone;
  if (shape != kNone && op.b.rank(shape) == 1) return reshape(op.b, op.input(0), shape);
  // Old converters write a scalar's shape as [0].
  const Dims stated = dimsOf(orDefaults(op.wire.options_as_Reshape()).values());
  return reshapeTo(op.b, op.input(0), stated == Dims{0} ? Dims() : stated);
}

ValueId squeezeTensor(Op& op) {
  const Dims axes = dimsOf(orDefaults(op.wire.options_as_Squeeze()).values());
  return squeeze(op.b, op.input(0), axes.empty() ? unitAxes(op.b, op.input(0)) : axes);
}

ValueId stridedSliceTensor(Op& op) {
  const wire::StridedSlice& options = orDefaults(op.wire.options_as_StridedSlice());
  return stridedSlice(op.b, op.input(0), op.input(1), op.input(2), op.input(3),
                      {options.begin_mask(), options.end_mask(), options.ellipsis_mask(), options.new_axis_mask(),
                       options.shrink_mask(), options.end_is_offset()});
}

/// The shape that two shapes broadcast to.
ValueId broadcastArguments(Op& op) {
  Builder& b = op.b;
  const auto length = [&](size_t i) { return static_cast<int64_t>(listLength(b.tensor(op.input(i)), "a shape")); };
  const ValueId one = b.scalar(1, b.dtype(op.input(0)));
  const auto widened = [&](size_t i) {
    const int64_t missing = std::max<int64_t>(length(1 - i) - length(i), 0);
    return pad(b, op.input(i), {0}, b.list({missing}), b.list({0}), PadMode::Constant, one);
  };
  const ValueId first = widened(0);
  return apply(b, Function::Select, {apply(b, Function::Equal, {first, one}), widened(1), first});
}

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {BITCAST, [](Op& op) { return bitCast(op.b, op.input(0), dtypeOf(op.storedOutput().type())); }},
    {BROADCAST_ARGS, broadcastArguments},
    {BROADCAST_TO, translations::kExpand},
    {CONCATENATION, concatenation},
    {DENSIFY, kIdentity},
    {DEPTH_TO_SPACE,
     [](Op& op) {
       return depthToSpace(op.b, op.input(0), orDefaults(op.wire.options_as_DepthToSpace()).value(),
                           BlockOrder::DepthLast);
     }},
    {EXPAND_DIMS, [](Op& op) { return unsqueeze(op.b, op.input(0), {op.constantInteger(1, "an axis")}); }},
    {FILL, kFill},
    {MIRROR_PAD, mirrorPad},
    {PACK, [](Op& op) { return stack(op.b, op.inputs(), orDefaults(op.wire.options_as_Pack()).axis()); }},
    {PAD, constantPad},
    {PADV2, constantPad},
    {RANGE, translations::kRange},
    {RANK, kRank},
    {RESHAPE, reshapeTensor},
    {SHAPE, [](Op& op) { return op.asOutput(shapeOf(op.b, op.input(0))); }},
    {SLICE, [](Op& op) { return sliceBySize(op.b, op.input(0), op.input(1), op.input(2)); }},
    {SPACE_TO_DEPTH,
     [](Op& op) { return spaceToDepth(op.b, op.input(0), orDefaults(op.wire.options_as_SpaceToDepth()).value()); }},
    {SPLIT,
     [](Op& op) {
       return op.many(splitEvenly(op.b, op.input(1), op.constantInteger(0, "an axis"), op.outputCount()));
     }},
    {SPLIT_V,
     [](Op& op) {
       return op.many(split(op.b, op.input(0), op.constantInteger(2, "an axis"), op.constantIntegers(1, "sizes")));
     }},
    {SQUEEZE, squeezeTensor},
    {STRIDED_SLICE, stridedSliceTensor},
    {TILE, translations::kTile},
    {TRANSPOSE,
     [](Op& op) {
       return transpose(op.b, op.input(0),
                        normalizeAxes(op.constantList(1, "an order of axes"), op.b.rank(op.input(0))));
     }},
    {UNPACK,
     [](Op& op) {
       return op.many(unstack(op.b, op.input(0), orDefaults(op.wire.options_as_Unpack()).axis(), op.outputCount()));
     }},
    {ZEROS_LIKE, kZerosLike},
};

}  // namespace

Table tensorOperators() { return kOperators; }

}  // namespace ocellus::tflite
