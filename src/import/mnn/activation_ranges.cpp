#include "import/mnn/activation_ranges.h"

#include <algorithm>

#include "import/mnn/integers.h"

namespace ocellus::mnn {
namespace {

using enum wire::OpType;

bool keepsMagnitudes(const wire::Op& op) {
  static constexpr wire::OpType kTypes[] = {
      ConvertTensor, CropAndResize, DepthToSpace, ExpandDims, Flatten,   Identity,     Interp,  Padding,
      Permute,       Pooling,       Raster,       ReLU,       ReLU6,     ROIPooling,   Reshape, Slice,
      SliceTf,       SpaceToDepth,  Squeeze,      Transpose,  Unsqueeze, StridedSlice, Unpack};
  return std::ranges::count(kTypes, op.type()) != 0;
}

bool hasIntegerKernel(const wire::Op& op) {
  switch (op.type()) {
    case Convolution:
    case ConvolutionDepthwise: return countOf(orDefaults(op.parameters_as_Conv()).weights()) == 0;
    case UnaryOp: return countOf(orDefaults(op.parameters_as_Unary()).lookup()) != 0;
    case BinaryOp:
    case ConvInt8:
    case DepthwiseConvInt8:
    case Eltwise:
    case Interp:
    case LayerNorm:
    case PReLU:
    case Pooling:
    case Scale:
    case Softmax: return true;
    default: return false;
  }
}

}  // namespace

void spreadRanges(const GraphView& graph, std::span<TensorFacts> facts) {
  const uint32_t count = graph.ops->size();
  for (const bool forward : {true, false}) {
    for (uint32_t i = 0; i < count; ++i) {
      const wire::Op& op = *graph.ops->Get(forward ? i : count - 1 - i);
      if (!keepsMagnitudes(op) || countOf(op.inputs()) == 0) continue;
      const auto input = static_cast<size_t>(op.inputs()->Get(0));
      for (const auto output : viewOf(op.outputs())) {
        if (std::max<size_t>(input, output) >= facts.size()) continue;
        const wire::ActivationRange*& range = facts[forward ? output : input].range;
        if (range == nullptr) range = facts[forward ? input : output].range;
      }
    }
  }
}

bool runsInIntegers(const wire::Op& op, std::span<const TensorFacts> facts) {
  const auto hasRange = [&](int32_t index) { return static_cast<size_t>(index) < facts.size() && facts[index].range; };
  return countOf(op.outputs()) == 1 && hasRange(op.outputs()->Get(0)) &&
         std::ranges::all_of(viewOf(op.inputs()), hasRange) && hasIntegerKernel(op);
}

ValueId roundToRange(Builder& b, ValueId x, const wire::ActivationRange& range) {
  if (b.dtype(x) != DType::Float32) return x;
  if (range.type() != wire::ElementType::Invalid && range.type() != wire::ElementType::Int8)
    unsupported("activations of the type ", wire::EnumNameElementType(range.type()));
  const ops::Scaling scaling = scalingOf(b, range.scale(), range.zero());
  const auto level = [](float limit) { return std::clamp<int64_t>(saturateToInteger(limit), INT8_MIN, INT8_MAX); };
  return ops::dequantize(b, toLevels(b, x, scaling, {DType::Int8, level(range.min()), level(range.max())}), scaling);
}

}  // namespace ocellus::mnn
