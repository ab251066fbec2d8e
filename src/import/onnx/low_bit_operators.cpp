// onnxruntime's operators on float activations and weights of a few bits.
#include <algorithm>

#include "base/arithmetic.h"
#include "import/onnx/narrow_integers.h"
#include "import/onnx/operator.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/math_composites.h"
#include "ops/matmul.h"
#include "ops/packed_matrix.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;

/// The floats [rows, columns] of Uint8 codes in blocks along each row. Zero points are floats, or
/// packed like the codes; with none, they are the middle code.
ValueId unpackRows(Op& op, ValueId codes, const Shape& shape, int64_t bits, int64_t block) {
  Builder& b = op.b;
  if (bits != 2 && bits != 4 && bits != 8) unsupported("weights of ", bits, " bits");
  require(shape[0] >= 1 && shape[1] >= 1 && block >= 1, "the weights have the shape ", shape, " in blocks of ", block);
  const Shape blocks{shape[0], ceilDivide(shape[1], block)};
  const Tensor scales = b.known(cast(b, op.input(2), DType::Float32), "the scales").reshaped(blocks);
  const Tensor* zeros = op.optionalInput(3) == kNone ? nullptr : &b.known(op.input(3), "the zero points");
  const bool packed = zeros != nullptr && zeros->dtype() == DType::Uint8;
  const auto width = static_cast<size_t>(blocks[1]);
  const size_t zeroWidth = packed ? ceilDivide<size_t>(width, 8 / bits) : width;
  require(zeros == nullptr || zeros->count() == scales.count() / width * zeroWidth,
          "the zero points do not suit the scales");

  const Tensor offsets = Tensor::allocate(DType::Float32, blocks);
  for (size_t i = 0, count = offsets.count(); i < count; ++i) {
    const size_t bit = i % width * bits;
    const double zero = packed ? zeros->data()[i / width * zeroWidth + bit / 8] >> bit % 8 & ((1 << bits) - 1)
                               : (zeros ? zeros->real(i) : 1 << (bits - 1));
    offsets.floats()[i] = -static_cast<float>(zero) * scales.floats()[i];
  }
  return unpack(b,
                {reshapeTo(b, codes, {shape[0], -1}), b.constant(scales), b.constant(offsets), bits, block, shape[1]});
}

ValueId matMulNBits(Op& op) {
  op.find("accuracy_level");  // It only permits less than float32.
  op.requireDefault("weight_prepacked", 0);
  if (op.tensorIndex(4) != -1) unsupported("the input 'g_idx'");
  if (op.b.shape(op.input(1)).contains(0)) unsupported("empty weights");
  const ValueId weight = unpackRows(op, op.input(1), {op.requiredInteger("N"), op.requiredInteger("K")},
                                    op.integer("bits", 4), op.requiredInteger("block_size"));
  return matMul(op.b, op.input(0), weight, op.optionalInput(5), true);
}

ValueId gatherBlocks(Op& op) {
  Builder& b = op.b;
  const ValueId table = op.input(0);
  const int64_t block = op.integer("block_size", 128);
  const int64_t bits = op.integer("bits", 4);
  const size_t axis = normalizeAxis(op.integer("quantize_axis", 1), b.rank(table));
  Shape shape = b.known(shapeOf(b, table), "the shape of the table").toDims();
  // A table of 4-bit integers has been widened, and one of bytes is packed along its last axis.
  if (op.integer(kNarrowTypeAttribute, 0) != 0) {
    const ValueId reals = dequantize(b, table, {op.input(2), op.optionalInput(3), static_cast<int64_t>(axis), block});
    return gather(b, reals, op.input(1), op.integer("gather_axis", 0));
  }
  if (axis + 1 != shape.size()) unsupported("bytes that are quantised along another axis than their last");
  shape[axis] = checkedMultiply(shape[axis], 8 / std::clamp<int64_t>(bits, 1, 8));
  const ValueId reals = unpackRows(op, table, {elementCount(shape.slice(0, axis)), shape[axis]}, bits, block);
  return gather(b, reshapeTo(b, reals, shape), op.input(1), op.integer("gather_axis", 0));
}

/// Its codes index a table that is not linear, so the weights are widened at load.
ValueId matMulBnb4(Op& op) {
  static constexpr float kFloat4[] = {0, 1.0F / 192, 2.0F / 3, 1, 1.0F / 3, 0.5F, 1.0F / 6, 0.25F};
  static constexpr float kNormalFloat4[] = {
      -1.0F,       -0.69619280F, -0.52507305F, -0.39491749F, -0.28444138F, -0.18477343F, -0.09105004F, 0.0F,
      0.07958030F, 0.16093020F,  0.24611230F,  0.33791524F,  0.44070983F,  0.56261700F,  0.72295684F,  1.0F};
  Builder& b = op.b;
  op.find("training_mode");  // It only keeps more for gradients.
  const int64_t type = op.requiredInteger("quant_type");
  if (type != 0 && type != 1) unsupported("the quant_type ", type);
  const Shape shape{op.requiredInteger("N"), op.requiredInteger("K")};
  const int64_t block = op.requiredInteger("block_size");
  require(shape[0] >= 1 && shape[1] >= 1 && block >= 1, "the weights have the shape ", shape, " in blocks of ", block);
  const Tensor codes = b.known(op.input(1), "the weights").reshaped({ceilDivide<int64_t>(elementCount(shape), 2)});
  const Tensor scales = b.known(op.input(2), "the scales").reshaped({ceilDivide(elementCount(shape), block)});
  require(codes.dtype() == DType::Uint8 && scales.dtype() == DType::Float32, "cannot unpack ", codes, " by ", scales);

  const Tensor weight = Tensor::allocate(DType::Float32, shape);
  for (size_t i = 0, count = weight.count(); i < count; ++i) {
    const int code = codes.data()[i / 2] >> (i % 2 == 0 ? 4 : 0) & 15;
    const float unit = type == 1 ? kNormalFloat4[code] : (code < 8 ? kFloat4[code] : -kFloat4[code - 8]);
    weight.floats()[i] = unit * scales.floats()[i / block];
  }
  return matMul(b, op.input(0), b.constant(weight), kNone, op.flag("transB", true));
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"com.microsoft.GatherBlockQuantized", gatherBlocks},
    {"com.microsoft.MatMulBnb4", matMulBnb4},
    {"com.microsoft.MatMulNBits", matMulNBits},
};

}  // namespace

Table lowBitOperators() { return kOperators; }

}  // namespace ocellus::onnx
