// Constants, shapes and data movement.
#include <algorithm>

#include "import/common_translations.h"
#include "import/onnx/conversions.h"
#include "import/onnx/digits.h"
#include "import/onnx/operator.h"
#include "ops/checks.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;
using namespace translations;

ValueId constant(Op& op) {
  if (const std::optional<Tensor> value = op.tensor("value")) return op.b.constant(*value);
  if (const std::optional<Tensor> value = op.tensor("sparse_value")) return op.b.constant(*value);
  if (op.find("value_float")) return op.b.scalar(op.real("value_float", 0));
  if (op.find("value_int")) return squeeze(op.b, op.b.list({op.integer("value_int", 0)}), {0});
  if (const AttributeProto* list = op.find("value_floats")) return op.b.constant(floatList(list->floats));
  if (const AttributeProto* list = op.find("value_ints")) return integerConstants(op.b, list->integers);
  unsupported("a string value");
}

ValueId constantOfShape(Op& op) {
  const Tensor value = op.tensor("value").value_or(Tensor::scalar(DType::Float32, 0));
  return expand(op.b, op.b.constant(value.reshaped({})), op.input(0));
}

ValueId numberRange(Op& op) {
  // The attribute names the type in which 16-bit floats are counted, and they are held as float32.
  op.requireDefault("stash_type", 1);
  return translations::kRange(op);
}

ValueId flattenTensor(Op& op) {
  const size_t rank = op.b.rank(op.input(0));
  const int64_t axis = op.integer("axis", 1);
  return flatten(op.b, op.input(0), axis == static_cast<int64_t>(rank) ? rank : normalizeAxis(axis, rank));
}

ValueId padTensor(Op& op) {
  static constexpr PadMode kModes[] = {PadMode::Constant, PadMode::Reflect, PadMode::Edge, PadMode::Wrap};
  Builder& b = op.b;
  const ValueId x = op.input(0);
  const PadMode mode = kModes[op.choice("mode", {"constant", "reflect", "edge", "wrap"})];
  const AttributeProto* stated = op.find("pads");
  const Values sides = splitEvenly(b, stated ? integerConstants(b, stated->integers) : op.input(1), 0, 2);
  ValueId value = stated ? b.scalar(op.real("value", 0), b.dtype(x)) : op.optionalInput(2);
  if (value != kNone && elementCount(b.shape(value)) == 0) value = kNone;
  return pad(b, x, op.tensorIndex(3) != -1 ? op.axes(3) : Dims::range(0, b.rank(x)), sides[0], sides[1], mode, value);
}

ValueId centerCropPad(Op& op) {
  Builder& b = op.b;
  const ValueId x = op.input(0);
  const Dims axes = op.dims("axes", Dims::range(0, b.rank(x)));
  const ValueId growth =
      apply(b, Function::Subtract, {asInt64List(b, op.input(1)), gather(b, shapeOf(b, x), b.list(axes), 0)});
  const ValueId before = applyScalar(b, Function::Divide, growth, 2);
  return pad(b, x, axes, before, apply(b, Function::Subtract, {growth, before}), PadMode::Constant, kNone);
}

/// Whether an element is, or may turn out to be, less than `limit`.
bool mayBeBelow(const Tensor& list, int64_t limit) {
  return !list.hasData() || std::ranges::any_of(list.toDims(), [&](int64_t value) { return value < limit; });
}

ValueId sliceTensor(Op& op) {
  Builder& b = op.b;
  const ValueId x = op.input(0);
  const ValueId steps = op.optionalInput(4);
  ValueId starts = op.opset < 10 ? b.list(op.dims("starts")) : op.input(1);
  const ValueId ends = op.opset < 10 ? b.list(op.dims("ends")) : op.input(2);
  Dims axes = op.axes(3);
  if (axes.empty()) axes = Dims::range(0, listLength(b.tensor(starts), "a slice"));
  if (steps != kNone && mayBeBelow(b.tensor(steps), 0) && mayBeBelow(b.tensor(starts), -1)) {
    // Going backwards from before the axis takes its first element, where Python takes none.
    const ValueId first = apply(b, Function::Negate, {gather(b, shapeOf(b, x), b.list(axes), 0)});
    starts = apply(b, Function::Maximum, {cast(b, starts, DType::Int64), first});
  }
  return slice(b, x, axes, starts, ends, steps);
}

ValueId splitTensor(Op& op) {
  const int64_t axis = op.integer("axis", 0);
  op.find("num_outputs");  // The outputs say the same.
  if (const AttributeProto* lengths = op.find("split"))
    return op.many(split(op.b, op.input(0), axis, lengths->integers));
  if (op.tensorIndex(1) != -1) return op.many(split(op.b, op.input(0), axis, op.constantIntegers(1, "sizes")));
  return op.many(splitEvenly(op.b, op.input(0), axis, op.outputCount()));
}

ValueId squeezeTensor(Op& op) {
  const Dims axes = op.axes(1);
  return squeeze(op.b, op.input(0), axes.empty() ? unitAxes(op.b, op.input(0)) : axes);
}

ValueId transposeTensor(Op& op) {
  Dims reversed = Dims::range(0, op.b.rank(op.input(0)));
  std::ranges::reverse(reversed);
  return transpose(op.b, op.input(0), op.dims("perm", reversed));
}

template <ValueId (*Move)(Builder&, ValueId, int64_t, BlockOrder)>
ValueId moveBlocks(Op& op) {
  const BlockOrder order = op.choice("mode", {"DCR", "CRD"}) == 0 ? BlockOrder::DepthLast : BlockOrder::DepthFirst;
  return toChannelsFirst(op.b, Move(op.b, toChannelsLast(op.b, op.input(0)), op.requiredInteger("blocksize"), order));
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"CenterCropPad", centerCropPad},
    {"Concat", [](Op& op) { return concat(op.b, op.inputs(), op.requiredInteger("axis")); }},
    {"Constant", constant},
    {"ConstantOfShape", constantOfShape},
    {"DepthToSpace", moveBlocks<depthToSpace>},
    {"Expand", translations::kExpand},
    {"Flatten", flattenTensor},
    {"Identity", kIdentity},
    {"Pack", packCodes},
    {"Pad", padTensor},
    {"Range", numberRange},
    {"Reshape",
     [](Op& op) {
       return reshape(op.b, op.input(0), op.input(1), op.flag("allowzero") ? ZeroSize::IsZero : ZeroSize::CopiesInput);
     }},
    {"Shape",
     [](Op& op) {
       return sliceAxis(op.b, shapeOf(op.b, op.input(0)), 0, op.integer("start", 0), op.integer("end", INT32_MAX));
     }},
    {"Size", [](Op& op) { return squeeze(op.b, sizeOfAxes(op.b, op.input(0), 0, op.b.rank(op.input(0))), {0}); }},
    {"Slice", sliceTensor},
    {"SpaceToDepth", moveBlocks<spaceToDepth>},
    {"Split", splitTensor},
    {"Squeeze", squeezeTensor},
    {"Tile", translations::kTile},
    {"Transpose", transposeTensor},
    {"Unpack", unpackCodes},
    {"Unsqueeze", [](Op& op) { return unsqueeze(op.b, op.input(0), op.axes(1)); }},
};

}  // namespace

Table tensorOperators() { return kOperators; }

}  // namespace ocellus::onnx
