// Convolutions, and the pair of operators in which TensorFlow wraps a dilated one.
#include <algorithm>

#include "base/arithmetic.h"
#include "import/tflite/bias.h"
#include "import/tflite/quantization.h"
#include "import/tflite/window.h"
#include "ops/checks.h"
#include "ops/convolution.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/spatial.h"

namespace ocellus::tflite {
namespace {

using namespace ops;
using enum wire::Builtin;

/// A CONV_2D or a DEPTHWISE_CONV_2D.
struct PlaneConv {
  explicit PlaneConv(const Op& op) : op(op), weight(op.input(1)) {
    const auto read = [this](const auto& options) {
      window = windowOf(options);
      activation = options.activation();
    };
    requireRank(op.b.tensor(weight), 4, "the weight");
    if (op.code() == CONV_2D) {
      read(orDefaults(op.wire.options_as_Conv()));
    } else {
      read(orDefaults(op.wire.options_as_DepthwiseConv()));
      weight = transpose(op.b, weight, {3, 1, 2, 0});
    }
  }

  /// The file has no group count: it follows from the channels.
  int64_t groups(ValueId x) const {
    requireRank(op.b.tensor(x), 4, "the input");
    const auto channelsOf = [&](size_t input, ValueId value) {
      const Shape declared = op.declaredShape(input);
      return std::max<int64_t>(declared.size() == 4 ? declared[3] : op.b.shape(value)[3], 1);
    };
    if (op.code() == CONV_2D) return std::max<int64_t>(channelsOf(0, x) / channelsOf(1, weight), 1);
    if (const int64_t known = op.b.shape(x)[3]; known != kUnknown) return std::max<int64_t>(known, 1);
    // Where a size is open, the declared one is a placeholder.
    const Shape open = dimsOf(op.storedInput(0).open_shape());
    if (op.declaredShape(0).size() != 4 || (open.size() == 4 && open[3] < 0)) throw NotYetKnown("a number of channels");
    return channelsOf(0, x);
  }

  ValueId on(ValueId x) const { return op.activate(conv(op.b, x, weight, biasOf(op), window, groups(x)), activation); }

  const Op& op;
  ValueId weight;
  Window window;
  wire::Activation activation = wire::Activation::None;
};

/// The numbers of an input that is a constant with that many, none of them negative or huge.
std::optional<Dims> amountsOf(const Op& op, size_t input, size_t count) {
  const Tensor* constant = op.b.graph().constant(op.input(input));
  if (constant == nullptr || constant->count() != count) return std::nullopt;
  const Dims amounts = constant->toDims();
  const bool areSmall = std::ranges::all_of(amounts, [](int64_t amount) { return amount >= 0 && amount <= INT16_MAX; });
  return areSmall ? std::optional(amounts) : std::nullopt;
}

/// The operator that wrote the first input, if it is one of these.
const wire::Operator* sourceOf(const Op& op, std::initializer_list<wire::Builtin> codes) {
  const wire::Operator* producer = op.scope.producerOf(op.tensorIndex(0));
  return producer && std::ranges::count(codes, op.file().codeOf(*producer)) != 0 ? producer : nullptr;
}

/// One convolution for SPACE_TO_BATCH_ND, a convolution and this BATCH_TO_SPACE_ND; otherwise kNone.
ValueId asDilatedConv(const Op& last) {
  const wire::Operator* storedMiddle = sourceOf(last, {CONV_2D, DEPTHWISE_CONV_2D});
  if (storedMiddle == nullptr) return kNone;
  const Op middle(last.scope, *storedMiddle);
  const wire::Operator* storedFirst = sourceOf(middle, {SPACE_TO_BATCH_ND});
  if (storedFirst == nullptr) return kNone;
  const Op first(last.scope, *storedFirst);

  PlaneConv dilated(middle);
  Window& window = dilated.window;
  const Shape& weight = last.b.shape(dilated.weight);
  const std::optional<Dims> blocks = amountsOf(first, 1, 2);
  const std::optional<Dims> pads = amountsOf(first, 2, 4);
  const std::optional<Dims> crops = amountsOf(last, 2, 4);
  if (!blocks || !pads || !crops || blocks != amountsOf(last, 1, 2) || window.strides != Dims{1, 1} ||
      !isStatic(weight) || Steps::of(first.storedInput(0)) != Steps::of(first.storedOutput())) {
    return kNone;
  }
  for (size_t i = 0; i < 2; ++i) {
    const int64_t block = (*blocks)[i];
    const int64_t own = window.padding == Padding::Explicit ? 0 : (weight[i + 1] - 1) * window.dilations[i];
    window.dilations[i] *= block;
    window.before[i] = checkedMultiply(own / 2, block) + (*pads)[2 * i] - (*crops)[2 * i];
    window.after[i] = checkedMultiply(own - own / 2, block) + (*pads)[2 * i + 1] - (*crops)[2 * i + 1];
    if (window.before[i] < 0 || window.after[i] < 0) return kNone;
  }
  window.padding = Padding::Explicit;
  return dilated.on(first.input(0));
}

ValueId fromBatch(Op& op) {
  const ValueId dilated = asDilatedConv(op);
  return dilated != kNone ? dilated : batchToSpace(op.b, op.input(0), op.constantList(1, "block sizes"), op.input(2));
}

ValueId transposeConv(Op& op) {
  const wire::TransposeConv& options = orDefaults(op.wire.options_as_TransposeConv());
  const ValueId result = convTranspose(op.b, op.input(2), op.input(1), op.optionalInput(3), windowOf(options), 1,
                                       sliceAxis(op.b, op.input(0), 0, 1, 3));
  return op.activate(result, options.activation());
}

Window volumeWindow(const wire::VolumeConv& options) {
  return {{options.stride_z(), options.stride_y(), options.stride_x()},
          {options.dilation_z(), options.dilation_y(), options.dilation_x()},
          windowOf(options).padding,
          {0, 0, 0},
          {0, 0, 0}};
}

/// The weight is [depth, height, width, inputs, outputs].
ValueId volumeConv(Op& op) {
  const wire::VolumeConv& options = orDefaults(op.wire.options_as_VolumeConv());
  const ValueId weight = transpose(op.b, op.input(1), {4, 0, 1, 2, 3});
  return op.activate(spatialConv(op.b, op.input(0), weight, op.optionalInput(2), volumeWindow(options), 1),
                     options.activation());
}

/// The weight is [depth, height, width, outputs, inputs].
ValueId volumeTransposeConv(Op& op) {
  const wire::VolumeConv& options = orDefaults(op.wire.options_as_VolumeConv());
  const ValueId weight = transpose(op.b, op.input(1), {3, 0, 1, 2, 4});
  const ValueId result = spatialConvTranspose(op.b, op.input(2), weight, op.optionalInput(3), volumeWindow(options), 1,
                                              sliceAxis(op.b, op.input(0), 0, 1, 4));
  return op.activate(result, options.activation());
}

ValueId planeConv(Op& op) { return PlaneConv(op).on(op.input(0)); }

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {BATCH_TO_SPACE_ND, fromBatch},
    {CONV_2D, planeConv},
    {CONV_3D, volumeConv},
    {CONV_3D_TRANSPOSE, volumeTransposeConv},
    {DEPTHWISE_CONV_2D, planeConv},
    {SPACE_TO_BATCH_ND,
     [](Op& op) { return spaceToBatch(op.b, op.input(0), op.constantList(1, "block sizes"), op.input(2)); }},
    {TRANSPOSE_CONV, transposeConv},
};

}  // namespace

Table convolutionOperators() { return kOperators; }

}  // namespace ocellus::tflite
