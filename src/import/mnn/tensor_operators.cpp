// Constants, shapes and data movement. Axis attributes index the axes as they are stored.
#include <algorithm>

#include "import/common_translations.h"
#include "import/mnn/operator.h"
#include "import/mnn/weights.h"
#include "ops/checks.h"
#include "ops/index_composites.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using namespace translations;
using Type = wire::OpType;

int64_t axisOf(const Op& op) { return orDefaults(op.wire.parameters_as_Axis()).value(); }

ValueId constant(Op& op) {
  require(op.wire.parameters_as_Blob() != nullptr, "it has no data");
  op.resultLayout = op.wire.parameters_as_Blob()->layout();
  return op.b.constant(decodeBlob(op, *op.wire.parameters_as_Blob()));
}

ValueId convertTensor(Op& op) {
  op.resultLayout = orDefaults(op.wire.parameters_as_Convert()).to();
  return convertLayout(op.b, op.input(0), op.layoutOf(0), op.resultLayout);
}

ValueId shapeOfTensor(Op& op) {
  op.resultLayout = op.wire.layout();
  ValueId x = op.input(0);
  if (op.layoutOf(0) == Layout::NC4HW4 && op.wire.layout() == Layout::NHWC) {
    x = toChannelsLast(op.b, unsqueeze(op.b, x, Dims::range(op.b.rank(x), 4)));
  }
  ValueId shape = cast(op.b, shapeOf(op.b, x), DType::Int32);
  if (const wire::ShapeRange* range = op.wire.parameters_as_ShapeRange()) {
    shape =
        sliceAxis(op.b, shape, 0, range->has_start() ? range->start() : 0, range->has_end() ? range->end() : INT32_MAX);
  }
  return shape;
}

ValueId flattenTensor(Op& op) {
  Builder& b = op.b;
  const wire::Flatten& stored = orDefaults(op.wire.parameters_as_Flatten());
  const ValueId x = op.input(0);
  const size_t rank = b.rank(x);
  const size_t first = stored.axis() == static_cast<int32_t>(rank) ? rank : normalizeAxis(stored.axis(), rank);
  if (stored.last_axis() == 0) return flatten(b, x, first);
  const size_t end = normalizeAxis(stored.last_axis(), rank) + 1;
  require(first < end, "the axes to flatten are in the wrong order");
  const ValueId shape = shapeOf(b, x);
  return reshape(b, x,
                 concat(b,
                        {sliceAxis(b, shape, 0, 0, static_cast<int64_t>(first)), sizeOfAxes(b, x, first, end),
                         sliceAxis(b, shape, 0, static_cast<int64_t>(end), INT32_MAX)},
                        0));
}

Dims squeezeAxes(const Op& op) {
  const Dims stated = dimsOf(orDefaults(op.wire.parameters_as_Squeeze()).values());
  return stated.empty() && op.inputCount() > 1 ? op.constantList(1, "axes") : stated;
}

ValueId squeezeTensor(Op& op) {
  const Dims axes = squeezeAxes(op);
  return squeeze(op.b, op.input(0), axes.empty() ? unitAxes(op.b, op.input(0)) : axes);
}

ValueId expandDims(Op& op) {
  const int64_t axis =
      op.inputCount() > 1 ? op.constantInteger(1, "an axis") : orDefaults(op.wire.parameters_as_ExpandDims()).axis();
  return unsqueeze(op.b, op.input(0), {axis});
}

ValueId splitTensor(Op& op) {
  const wire::Split& stored = orDefaults(op.wire.parameters_as_Split());
  const std::span<const int32_t> points = viewOf(stored.points());
  std::vector<int64_t> lengths(points.begin(), points.end());
  if (op.inputCount() > 1) {
    lengths = op.constantIntegers(1, "sizes");
  } else if (stored.convention() == wire::Framework::CAFFE) {
    for (size_t i = 1; i < points.size(); ++i) lengths[i] -= points[i - 1];
    lengths.push_back(-1);
  } else if (points.size() == 1 && stored.convention() == wire::Framework::TORCH) {
    // Chunks of one length, which need not cover the axis.
    Values chunks;
    for (int64_t start = 0; chunks.size() < op.outputCount(); start += points[0]) {
      chunks.push_back(sliceAxis(op.b, op.input(0), stored.axis(), start, start + points[0]));
    }
    return op.many(chunks);
  } else if (points.size() <= 1) {
    if (!points.empty() && static_cast<size_t>(points[0]) != op.outputCount()) unsupported("unused parts");
    return op.many(splitEvenly(op.b, op.input(0), stored.axis(), op.outputCount()));
  }
  return op.many(split(op.b, op.input(0), stored.axis(), lengths));
}

ValueId stridedSliceTensor(Op& op) {
  const wire::StridedSlice& stored = orDefaults(op.wire.parameters_as_StridedSlice());
  if (stored.onnx_inputs() == 1) {
    const Dims axes = op.inputCount() > 3 ? op.constantList(3, "axes")
                                          : Dims::range(0, listLength(op.b.tensor(op.input(1)), "a slice"));
    return slice(op.b, op.input(0), axes, op.input(1), op.input(2), op.optionalInput(4));
  }
  Builder& b = op.b;
  const auto sliceOf = [&](ValueId x) {
    return stridedSlice(
        b, x, op.input(1), op.input(2), op.optionalInput(3),
        {stored.begin_mask(), stored.end_mask(), stored.ellipsis_mask(), stored.new_axis_mask(), stored.shrink_mask()});
  };
  const ValueId x = op.input(0);
  if (op.inputCount() <= 4) return sliceOf(x);
  // An assignment, to the places that the same slice of all positions names.
  const ValueId places = sliceOf(reshape(b, iota(b, sizeOfAxes(b, x, 0, b.rank(x))), shapeOf(b, x)));
  const ValueId updates = expand(b, op.input(4), shapeOf(b, places));
  return reshape(b, scatter(b, reshapeTo(b, x, {-1}), places, updates, 0), shapeOf(b, x));
}

/// Caffe's: to the sizes of input 1, from an axis on.
ValueId cropLike(Op& op) {
  Builder& b = op.b;
  const wire::Crop& stored = orDefaults(op.wire.parameters_as_Crop());
  const size_t rank = b.rank(op.input(0));
  const size_t first = normalizeAxis(stored.axis(), rank);
  Dims offsets = dimsOf(stored.offsets());
  if (offsets.size() <= 1) offsets = Dims::filled(rank - first, offsets.empty() ? 0 : offsets[0]);
  require(std::ranges::min(offsets) >= 0, "an offset is negative");
  const ValueId sizes = sliceAxis(b, shapeOf(b, op.input(1)), 0, static_cast<int64_t>(first), INT32_MAX);
  return slice(b, op.input(0), Dims::range(first, rank), b.list(offsets),
               apply(b, Function::Add, {b.list(offsets), sizes}));
}

template <ValueId (*Rearrange)(Builder&, ValueId, const Dims&, ValueId)>
ValueId betweenSpaceAndBatch(Op& op) {
  const wire::SpaceBatch& stored = orDefaults(op.wire.parameters_as_SpaceBatch());
  const bool given = op.inputCount() == 3;
  const Dims blocks = given ? op.constantList(1, "blocks") : decodeBlob(op, orDefaults(stored.blocks())).toDims();
  const ValueId pairs = given ? op.input(2) : op.b.constant(decodeBlob(op, orDefaults(stored.pairs())));
  return op.onChannelsLast([&](ValueId x) { return Rearrange(op.b, x, blocks, reshapeTo(op.b, pairs, {-1, 2})); });
}

/// Shape arithmetic from the converter may join scalars, vectors and columns of numbers.
ValueId concatenate(Op& op) {
  Builder& b = op.b;
  Values parts = op.inputs();
  const auto ranks = [&](ValueId x, ValueId y) { return b.rank(x) != b.rank(y); };
  if (axisOf(op) == 0 && std::ranges::adjacent_find(parts, ranks) != parts.end() && b.dtype(parts[0]) == DType::Int32) {
    for (ValueId& part : parts) part = reshapeTo(b, part, {-1});
  }
  return concat(b, parts, axisOf(op));
}

/// MNN reads the first element of each input, in the type of the start.
ValueId rangeOf(Op& op) {
  Builder& b = op.b;
  const auto number = [&](size_t i) {
    return cast(b, element(b, reshapeTo(b, op.input(i), {-1}), 0), b.dtype(op.input(0)));
  };
  return range(b, number(0), number(1), number(2));
}

/// Unlike TensorFlow's, its starts may count from the end.
ValueId sliceFrom(Op& op) {
  using enum Function;
  Builder& b = op.b;
  const ValueId starts = reshapeTo(b, op.input(1), {-1});
  const ValueId sizes = reshapeTo(b, op.input(2), {-1});
  const ValueId reachesEnd =
      apply(b, And, {applyScalar(b, Less, starts, 0), applyScalar(b, Equal, apply(b, Add, {starts, sizes}), 0)});
  return sliceBySize(b, op.input(0), starts, apply(b, Select, {reachesEnd, b.scalar(-1, b.dtype(sizes)), sizes}));
}

ValueId identity(Op& op) {
  std::vector<Tagged> results;
  results.reserve(op.inputCount());
  for (size_t i = 0; i < op.inputCount(); ++i) results.push_back(op.tagged(i));
  return op.manyTagged(results);
}

ValueId padding(Op& op) {
  static constexpr PadMode kModes[] = {PadMode::Constant, PadMode::Reflect, PadMode::Symmetric, PadMode::Edge};
  const auto fill = static_cast<size_t>(static_cast<uint8_t>(orDefaults(op.wire.parameters_as_Pad()).fill()));
  if (fill >= std::size(kModes)) unsupported("the mode ", fill);
  return padByPairs(op.b, op.input(0), op.input(1), kModes[fill], op.optionalInput(2));
}

ValueId permute(Op& op, const Dims& order) {
  const size_t rank = op.b.rank(op.input(0));
  Dims reversed = Dims::range(0, rank);
  std::ranges::reverse(reversed);
  return transpose(op.b, op.input(0), order.empty() ? reversed : normalizeAxes(order, rank));
}

template <ValueId (*Rearrange)(Builder&, ValueId, int64_t, BlockOrder)>
ValueId betweenSpaceAndDepth(Op& op) {
  const wire::Blocks& stored = orDefaults(op.wire.parameters_as_Blocks());
  const BlockOrder order = stored.depth_first() ? BlockOrder::DepthFirst : BlockOrder::DepthLast;
  return op.onImage([&](ValueId image) { return Rearrange(op.b, image, stored.size(), order); });
}

constexpr Translation<Type, Op> kOperators[] = {
    {Type::BatchToSpaceND, betweenSpaceAndBatch<batchToSpace>},
    {Type::BroadcastTo, translations::kExpand},
    {Type::Concat, concatenate},
    {Type::Const, constant},
    {Type::ConvertTensor, convertTensor},
    {Type::Crop, cropLike},
    {Type::DepthToSpace, betweenSpaceAndDepth<depthToSpace>},
    {Type::Dropout, kIdentity},
    {Type::ExpandDims, expandDims},
    {Type::Fill, [](Op& op) { return op.taggedLike(1, kFill(op)); }},
    {Type::Flatten, flattenTensor},
    {Type::Identity, identity},
    {Type::Pack, [](Op& op) { return stack(op.b, op.inputs(), orDefaults(op.wire.parameters_as_Pack()).axis()); }},
    {Type::Padding, padding},
    {Type::Permute,
     [](Op& op) {
       return permute(op, op.inputCount() > 1 ? op.constantList(1, "an order of axes")
                                              : dimsOf(orDefaults(op.wire.parameters_as_Permute()).values()));
     }},
    {Type::Range, rangeOf},
    {Type::Rank,
     [](Op& op) {
       op.resultLayout = op.wire.layout();
       return kRank(op);
     }},
    {Type::Reshape, reshapeTensor},
    {Type::Shape, shapeOfTensor},
    {Type::Size,
     [](Op& op) {
       op.resultLayout = op.wire.layout();
       return cast(op.b, squeeze(op.b, sizeOfAxes(op.b, op.input(0), 0, op.b.rank(op.input(0))), {0}), DType::Int32);
     }},
    {Type::Slice, splitTensor},
    {Type::SliceTf, sliceFrom},
    {Type::SpaceToBatchND, betweenSpaceAndBatch<spaceToBatch>},
    {Type::SpaceToDepth, betweenSpaceAndDepth<spaceToDepth>},
    {Type::Squeeze, squeezeTensor},
    {Type::StridedSlice, stridedSliceTensor},
    {Type::Tile, translations::kTile},
    {Type::TrainableParam, constant},
    {Type::Transpose, [](Op& op) { return permute(op, op.constantList(1, "an order of axes")); }},
    {Type::Unpack, [](Op& op) { return op.many(unstack(op.b, op.input(0), axisOf(op), op.outputCount())); }},
    {Type::Unsqueeze, [](Op& op) { return unsqueeze(op.b, op.input(0), squeezeAxes(op)); }},
    {Type::ZerosLike, kZerosLike},
};

}  // namespace

/// An NC4HW4 tensor from TensorFlow is reshaped as the NHWC tensor that it was.
ValueId reshapeTensor(Op& op) {
  Builder& b = op.b;
  const wire::Reshape* stored = op.wire.parameters_as_Reshape();
  const bool viaNhwc = op.layoutOf(0) == Layout::NC4HW4 && (stored == nullptr || stored->layout() == Layout::NHWC);
  ValueId shape = op.optionalInput(1);
  const ZeroSize zero = shape != kNone && op.layoutOf(1) == Layout::NHWC ? ZeroSize::IsZero : ZeroSize::CopiesInput;
  if (shape == kNone) {
    const Dims sizes = dimsOf(orDefaults(stored).shape());
    shape = b.list(viaNhwc ? sizes.permuted(channelsLastOrder(sizes.size())) : sizes);
  }
  if (!viaNhwc) return reshape(b, op.input(0), shape, zero);
  const ValueId reshaped = reshape(b, convertLayout(b, op.input(0), Layout::NC4HW4, Layout::NHWC), shape, zero);
  return convertLayout(b, reshaped, Layout::NHWC, Layout::NC4HW4);
}

Table tensorOperators() { return kOperators; }

}  // namespace ocellus::mnn
