#include "ops/quantization.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/packed_matrix.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

bool isSingle(const Tensor* numbers) { return numbers == nullptr || elementCount(numbers->shape()) == 1; }

void checkScaling(const Call& call) {
  require(call.input(1).dtype() == DType::Float32, "the scale is ", call.input(1).dtype());
  require(call.inputs[2] == nullptr || isInteger(call.input(2).dtype()), "the zero point is not an integer");
  for (const Tensor* numbers : {call.inputs[1], call.inputs[2]}) {
    if (isSingle(numbers) || !isStatic(numbers->shape())) continue;
    requireRank(*numbers, 1, "a scale or a zero point");
    agreedSize(numbers->shape()[0], call.shape(0)[axisOf(call)], "the numbers of scales and of channels");
  }
}

/// Visits runs of elements that share a scale and a zero point.
void forEachRun(const Call& call, FunctionRef<void(size_t first, size_t end, float scale, int64_t zero)> visit) {
  const Tensor& scales = call.input(1);
  const Tensor* zeros = call.inputs[2];
  const bool perTensor = isSingle(&scales) && isSingle(zeros);
  const size_t axis = perTensor ? 0 : axisOf(call);
  const AxisSplit split(call.shape(0), axis, perTensor ? axis : axis + 1);
  const bool oneScale = isSingle(&scales);
  const bool oneZero = isSingle(zeros);
  for (size_t line = 0; line < split.outer * split.size; ++line) {
    const size_t channel = line % split.size;
    visit(line * split.inner, (line + 1) * split.inner, scales.floats()[oneScale ? 0 : channel],
          zeros ? zeros->integer(oneZero ? 0 : channel) : 0);
  }
}

void evaluateQuantize(const Call& call) {
  const Levels levels = levelsOf(call);
  const bool toEven = call.choice<Ties>("ties") == Ties::ToEven;
  forEachRun(call, [&](size_t first, size_t end, float scale, int64_t zero) {
    for (size_t i = first; i < end; ++i) {
      const float steps = call.input(0).floats()[i] / scale;
      const double level = (toEven ? std::nearbyint(steps) : std::round(steps)) + static_cast<double>(zero);
      const int64_t nearest = std::isnan(level) ? levels.lowest : saturateToInteger(level);
      call.output().store(i, {.integer = std::clamp(nearest, levels.lowest, levels.highest)});
    }
  });
}

void evaluateDequantize(const Call& call) {
  forEachRun(call, [&](size_t first, size_t end, float scale, int64_t zero) {
    for (size_t i = first; i < end; ++i) {
      call.output().floats()[i] = static_cast<float>(call.input(0).real(i) - static_cast<double>(zero)) * scale;
    }
  });
}

/// Files may name any axis for a single scale, even one that the tensor lacks.
int64_t axisFor(const Builder& b, const Scaling& scaling) {
  const auto single = [&](ValueId id) { return id == kNone || isSingle(&b.tensor(id)); };
  return single(scaling.scale) && single(scaling.zero) ? 0 : scaling.axis;
}

/// Block-wise numbers as floats, one for each element of x.
ValueId spread(Builder& b, ValueId numbers, ValueId x, const Scaling& scaling) {
  if (numbers == kNone) return b.scalar(0);
  const size_t axis = normalizeAxis(scaling.axis, b.rank(x));
  const ValueId size = reshapeTo(b, sizeOfAxes(b, x, axis, axis + 1), {});
  const ValueId positions = range(b, b.scalar(0, DType::Int64), size, b.scalar(1, DType::Int64));
  const ValueId blocks = applyScalar(b, Function::Divide, positions, static_cast<double>(scaling.block));
  return gather(b, cast(b, numbers, DType::Float32), blocks, scaling.axis);
}

bool isBlockWise(const Builder& b, ValueId x, const Scaling& scaling) {
  require(scaling.block >= 0, "the block size is ", scaling.block);
  if (scaling.block == 0) return false;
  Shape blocks = b.shape(x);
  int64_t& size = blocks[normalizeAxis(scaling.axis, blocks.size())];
  if (size != kUnknown) size = ceilDivide(size, scaling.block);
  for (const ValueId numbers : {scaling.scale, scaling.zero}) {
    if (numbers == kNone) continue;
    requireRank(b.tensor(numbers), blocks.size(), "a block-wise scale or zero point");
    for (size_t i = 0; i < blocks.size(); ++i)
      agreedSize(b.shape(numbers)[i], blocks[i], "the numbers of scales and of blocks");
  }
  return true;
}

ValueId dequantizeBlocks(Builder& b, ValueId x, const Scaling& scaling) {
  const auto isConstant = [&](ValueId id) { return id == kNone || b.tensor(id).hasData(); };
  if (b.rank(x) != 2 || elementSize(b.dtype(x)) != 1 || b.shape(x).contains(0) ||
      !std::ranges::all_of(std::array{x, scaling.scale, scaling.zero}, isConstant)) {
    const ValueId steps =
        apply(b, Function::Subtract, {cast(b, x, DType::Float32), spread(b, scaling.zero, x, scaling)});
    return apply(b, Function::Multiply, {steps, spread(b, scaling.scale, x, scaling)});
  }
  const bool byColumns = normalizeAxis(scaling.axis, 2) == 0;
  const auto turned = [&](ValueId id) { return byColumns && id != kNone ? swapLastAxes(b, id) : id; };
  return turned(
      unpack(b, packLevels(b, b.tensor(turned(x)), {turned(scaling.scale), turned(scaling.zero), 1, scaling.block})));
}

void evaluateChoice(const Call& call) {
  float least = 0;
  float largest = 0;
  for (const float value : std::span(call.input(0).floats(), call.input(0).count())) {
    least = std::min(least, value);
    largest = std::max(largest, value);
  }
  scalingForRange(least, largest, *call.outputs[0].floats(), *call.outputs[1].data());
}

}  // namespace

const Operator kChooseScaling{
    .signature = "choose_scaling(Tensor x) -> (Tensor scale, Tensor zero)",
    .infer =
        [](Call& call) {
          requireFloat32(call);
          call.outputs = {Tensor(DType::Float32), Tensor(DType::Uint8)};
        },
    .evaluate = evaluateChoice,
};

const Operator kQuantize{
    .signature =
        "quantize(Tensor x, Tensor scale, Tensor? zero, *, int axis, DType dtype, int lowest, int highest, "
        "Ties ties) -> Tensor",
    .infer =
        [](Call& call) {
          requireFloat32(call);
          checkScaling(call);
          call.outputs.emplace_back(levelsOf(call).dtype, call.shape(0));
        },
    .evaluate = evaluateQuantize,
    .permutable = true,
};

const Operator kDequantize{
    .signature = "dequantize(Tensor x, Tensor scale, Tensor? zero, *, int axis) -> Tensor",
    .infer =
        [](Call& call) {
          require(isInteger(call.input(0).dtype()), "cannot dequantise ", call.input(0));
          checkScaling(call);
          call.outputs.emplace_back(DType::Float32, call.shape(0));
        },
    .evaluate = evaluateDequantize,
    .permutable = true,
};

Scaling scalingOf(Builder& b, const Quantization& quantization) {
  const Tensor scales = Tensor::allocate(DType::Float32, {std::ssize(quantization.scales)});
  std::ranges::copy(quantization.scales, scales.floats());
  const Tensor zeros = Tensor::allocate(DType::Int64, {std::ssize(quantization.zeroPoints)});
  std::ranges::copy(quantization.zeroPoints, reinterpret_cast<int64_t*>(zeros.data()));
  return {b.constant(scales), b.constant(zeros), quantization.axis};
}

Scaling chooseScaling(Builder& b, ValueId x) {
  const Values chosen = b.emitAll(kChooseScaling, {x}, {});
  return {chosen[0], chosen[1]};
}

void scalingForRange(float least, float largest, float& scale, uint8_t& zero) {
  scale = least == largest ? 1 : (largest - least) / 255;
  zero = static_cast<uint8_t>(std::clamp<int64_t>(saturateToInteger(std::nearbyint(-least / scale)), 0, 255));
}

Levels Levels::of(DType dtype) {
  if (!isInteger(dtype) || elementSize(dtype) > 4) unsupported("quantised ", dtype, " tensors");
  const int64_t count = int64_t{1} << (8 * elementSize(dtype));
  const bool isSigned = dtype == DType::Int8 || dtype == DType::Int16 || dtype == DType::Int32;
  const int64_t lowest = isSigned ? -count / 2 : 0;
  return {dtype, lowest, lowest + count - 1};
}

Levels levelsOf(const Call& call) {
  return {call.choice<DType>("dtype"), call.integer("lowest"), call.integer("highest")};
}

ValueId quantize(Builder& b, ValueId x, const Scaling& scaling, const Levels& levels, Ties ties) {
  const Levels all = Levels::of(levels.dtype);
  require(all.lowest <= levels.lowest && levels.lowest <= levels.highest && levels.highest <= all.highest,
          "the levels ", levels.lowest, " to ", levels.highest, " do not suit ", levels.dtype);
  if (isBlockWise(b, x, scaling)) {
    const ValueId steps = apply(b, ties == Ties::ToEven ? Function::RoundHalfEven : Function::RoundHalfAway,
                                {apply(b, Function::Divide, {x, spread(b, scaling.scale, x, scaling)})});
    return quantize(b, apply(b, Function::Add, {steps, spread(b, scaling.zero, x, scaling)}), {b.scalar(1)}, levels,
                    ties);
  }
  return b.emit(kQuantize, {x, scaling.scale, scaling.zero},
                {axisFor(b, scaling), attribute(levels.dtype), levels.lowest, levels.highest, attribute(ties)});
}

ValueId dequantize(Builder& b, ValueId x, const Scaling& scaling) {
  if (isBlockWise(b, x, scaling)) return dequantizeBlocks(b, x, scaling);
  const bool mayBeWeight = elementSize(b.dtype(x)) == 1 && b.rank(x) >= 2 && elementCount(b.shape(x)) > 1;
  return b.emitAll(kDequantize, {x, scaling.scale, scaling.zero}, {axisFor(b, scaling)}, !mayBeWeight)[0];
}

}  // namespace ocellus::ops
