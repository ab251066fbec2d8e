#include "import/tflite/quantization.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "ops/quantization.h"

namespace ocellus::tflite {
namespace {

using enum wire::Builtin;

/// What an operator's quantised form does with the numbers that it reads.
enum class Treatment : uint8_t {
  /// Gives positions, sizes, truths or floats.
  Inspects,
  /// Picks among stored integers, so its inputs must be on the steps of its output.
  Selects,
  /// Combines stored integers, under the same condition, and rounds.
  Blends,
  /// Computes on real numbers, and rounds.
  Computes,
};

Treatment treatmentOf(wire::Builtin code) {
  static constexpr wire::Builtin kInspecting[] = {ARG_MAX, ARG_MIN,    DEQUANTIZE, EQUAL, GREATER, GREATER_EQUAL,
                                                  LESS,    LESS_EQUAL, NOT_EQUAL,  RANK,  SHAPE};
  static constexpr wire::Builtin kSelecting[] = {BROADCAST_TO,
                                                 DEPTH_TO_SPACE,
                                                 EXPAND_DIMS,
                                                 FILL,
                                                 GATHER,
                                                 GATHER_ND,
                                                 MAXIMUM,
                                                 MINIMUM,
                                                 MIRROR_PAD,
                                                 PACK,
                                                 PAD,
                                                 PADV2,
                                                 REDUCE_MAX,
                                                 REDUCE_MIN,
                                                 RESHAPE,
                                                 RESIZE_NEAREST_NEIGHBOR,
                                                 SELECT_V2,
                                                 SLICE,
                                                 SPACE_TO_DEPTH,
                                                 SPLIT,
                                                 SPLIT_V,
                                                 SQUEEZE,
                                                 STRIDED_SLICE,
                                                 TILE,
                                                 TRANSPOSE,
                                                 UNPACK};
  static constexpr wire::Builtin kBlending[] = {AVERAGE_POOL_2D, MAX_POOL_2D, RESIZE_BILINEAR};
  static constexpr wire::Builtin kComputing[] = {ABS,
                                                 ADD,
                                                 BATCH_MATMUL,
                                                 CONCATENATION,
                                                 CONV_2D,
                                                 DEPTHWISE_CONV_2D,
                                                 ELU,
                                                 EXP,
                                                 FULLY_CONNECTED,
                                                 GELU,
                                                 HARD_SWISH,
                                                 L2_NORMALIZATION,
                                                 LEAKY_RELU,
                                                 LOGISTIC,
                                                 LOG_SOFTMAX,
                                                 MEAN,
                                                 MUL,
                                                 PRELU,
                                                 QUANTIZE,
                                                 RELU,
                                                 RELU6,
                                                 RELU_0_TO_1,
                                                 RELU_N1_TO_1,
                                                 RSQRT,
                                                 SOFTMAX,
                                                 SQUARED_DIFFERENCE,
                                                 SUB,
                                                 SUM,
                                                 TANH,
                                                 TRANSPOSE_CONV};
  const auto isIn = [code](std::span<const wire::Builtin> codes) { return std::ranges::count(codes, code) != 0; };
  if (isIn(kInspecting)) return Treatment::Inspects;
  if (isIn(kSelecting)) return Treatment::Selects;
  if (isIn(kBlending)) return Treatment::Blends;
  if (!isIn(kComputing)) unsupported("quantised activations");
  return Treatment::Computes;
}

/// Inputs that are not quantised are shapes, axes and indices.
bool readsOnly(const Op& op, const Steps& steps) {
  return std::ranges::all_of(viewOf(op.wire.inputs()), [&](int32_t index) {
    if (index == -1) return true;
    const wire::Tensor& tensor = itemOf(op.subgraph.tensors(), index, "tensor");
    const std::optional<Steps> other = Steps::of(tensor);
    return other ? *other == steps : !isFloat(dtypeOf(tensor.type()));
  });
}

}  // namespace

std::optional<Quantization> quantizationOf(const wire::Tensor& tensor) {
  const wire::Quantization& stored = orDefaults(tensor.quantization());
  const std::span<const float> scales = viewOf(stored.scales());
  if (stored.details_kind() != 0) unsupported("block-wise or custom quantisation");
  if (scales.empty() || !isInteger(dtypeOf(tensor.type()))) return std::nullopt;
  Quantization result{{scales.begin(), scales.end()}, std::vector<int64_t>(scales.size()), stored.axis()};
  const Bytes zeroPoints = bytesOf(stored.zero_points());
  for (size_t i = 0; i < scales.size() && !zeroPoints.empty(); ++i) {
    std::memcpy(&result.zeroPoints[i], &zeroPoints[std::min(i * 8, zeroPoints.size() - 8)], 8);
  }
  return result;
}

ValueId dequantized(Builder& b, const Tensor& stored, Quantization quantization) {
  // Old converters give a bias the axis of its weights.
  if (stored.rank() == 1) quantization.axis = 0;
  return ops::dequantize(b, b.constant(stored), ops::scalingOf(b, quantization));
}

std::optional<Steps> Steps::of(const wire::Tensor& tensor) {
  const std::optional<Quantization> quantization = quantizationOf(tensor);
  if (!quantization) return std::nullopt;
  const Steps steps(dtypeOf(tensor.type()), quantization->scales[0], quantization->zeroPoints[0]);
  if (elementSize(steps.dtype_) != 1) unsupported("quantised ", steps.dtype_, " activations");
  if (quantization->scales.size() != 1) unsupported("activations that are quantised per channel");
  require(std::isfinite(steps.scale_) && steps.scale_ > 0, "a tensor's scale is not a positive number");
  const ops::Levels levels = ops::Levels::of(steps.dtype_);
  require(steps.zeroPoint_ >= levels.lowest && steps.zeroPoint_ <= levels.highest, "the zero point ", steps.zeroPoint_,
          " is no ", steps.dtype_);
  return steps;
}

ValueId Steps::fromIntegers(Builder& b, ValueId stored) const {
  return ops::dequantize(b, stored, ops::scalingOf(b, {{scale_}, {zeroPoint_}}));
}

ValueId Steps::toIntegers(Builder& b, ValueId real) const {
  return ops::quantize(b, real, ops::scalingOf(b, {{scale_}, {zeroPoint_}}), ops::Levels::of(dtype_),
                       ops::Ties::AwayFromZero);
}

Values translateQuantized(const Op& op, wire::Builtin code, FunctionRef<Values()> inFloats) {
  // This comes first, so that an operator that we lack altogether is reported as that.
  Values results = inFloats();
  const Treatment treatment = treatmentOf(code);
  const std::span<const int32_t> outputs = viewOf(op.wire.outputs());
  for (size_t i = 0; i < std::min(results.size(), outputs.size()); ++i) {
    const std::optional<Steps> steps = Steps::of(itemOf(op.subgraph.tensors(), outputs[i], "tensor"));
    if (!steps && treatment == Treatment::Inspects) continue;
    if (!steps || treatment == Treatment::Inspects || op.b.dtype(results[i]) != DType::Float32)
      unsupported("a mix of quantised and plain tensors");
    if (treatment != Treatment::Computes && !readsOnly(op, *steps))
      unsupported("an output that is quantised unlike its input");
    results[i] = steps->snap(op.b, results[i]);
  }
  return results;
}

}  // namespace ocellus::tflite
