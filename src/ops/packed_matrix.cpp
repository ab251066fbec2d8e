#include "ops/packed_matrix.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"

namespace ocellus::ops {
namespace {

/// Checks the inputs that have the codes, the scales and then the offsets, and gives the shape of the floats.
Shape unpackedShape(const Call& call, size_t codesInput, size_t scalesInput) {
  const int64_t bits = call.integer("bits");
  const int64_t block = call.integer("block");
  const int64_t columns = call.integer("columns");
  if (bits != 2 && bits != 4 && bits != 8) unsupported("weights of ", bits, " bits");
  require(block >= 1 && columns >= 1, "packed weights have ", columns, " columns in blocks of ", block);
  const Tensor& codes = call.input(codesInput);
  require(codes.dtype() == DType::Uint8 && codes.rank() >= 1 && codes.shape().back() >= ceilDivide(columns, 8 / bits),
          "the packed weights ", codes, " are too few for ", columns, " columns");
  Shape shape = codes.shape();
  shape[shape.size() - 1] = ceilDivide(columns, block);
  for (const Tensor* numbers : {call.inputs[scalesInput], call.inputs[scalesInput + 1]}) {
    require(numbers->dtype() == DType::Float32 && numbers->shape() == shape, "packed weights need scales of the shape ",
            shape, ", but have ", *numbers);
  }
  shape[shape.size() - 1] = columns;
  return shape;
}

void evaluateUnpack(const Call& call) {
  const auto bits = static_cast<size_t>(call.integer("bits"));
  const auto columns = static_cast<size_t>(call.integer("columns"));
  const auto block = static_cast<size_t>(std::min(call.integer("block"), call.integer("columns")));
  const auto rowBytes = static_cast<size_t>(call.shape(0).back());
  const float* scale = call.input(1).floats();
  const float* offset = call.input(2).floats();
  float* weight = call.output().floats();
  for (size_t row = 0, rows = call.output().count() / columns; row < rows; ++row) {
    const uint8_t* codes = call.input(0).data() + row * rowBytes;
    for (size_t k = 0; k < columns; ++scale, ++offset) {
      for (const size_t end = std::min(k + block, columns); k < end; ++k) {
        const auto code = static_cast<float>(codes[k * bits / 8] >> (k * bits % 8) & ((1U << bits) - 1));
        *weight++ = code * *scale + *offset;
      }
    }
  }
}

PackedMatrix pack(Builder& b, const Tensor& levels, const Tensor& scales, const Tensor& offsets, int64_t block) {
  require(elementSize(levels.dtype()) == 1 && levels.rank() == 2 && levels.count() != 0 && block >= 1, "cannot pack ",
          levels, " in blocks of ", block);
  const int64_t rows = levels.shape()[0];
  const int64_t columns = levels.shape()[1];
  const Shape blocks{rows, ceilDivide(columns, block)};

  // Flipping the top bit puts signed levels in order as bytes.
  const int flip = levels.dtype() == DType::Int8 ? 0x80 : 0;
  const Bytes bytes(levels.data(), levels.count());
  int least = 255;
  int most = 0;
  for (const uint8_t byte : bytes) {
    least = std::min(least, byte ^ flip);
    most = std::max(most, byte ^ flip);
  }
  const int64_t bits = most - least < 4 ? 2 : (most - least < 16 ? 4 : 8);

  const Tensor codes = Tensor::zeros(DType::Uint8, {rows, ceilDivide(columns, 8 / bits)});
  const uint8_t* level = bytes.data();
  for (int64_t row = 0; row < rows; ++row) {
    uint8_t* target = codes.data() + row * codes.shape()[1];
    for (int64_t bit = 0; bit < columns * bits; bit += bits)
      target[bit >> 3] |= ((*level++ ^ flip) - least) << (bit & 7);
  }
  const Tensor factors = scales.reshaped(blocks);
  const Tensor shifted = offsets.reshaped(blocks).clone();
  for (size_t i = 0, count = shifted.count(); i < count; ++i)
    shifted.floats()[i] += static_cast<float>(least - flip) * factors.floats()[i];
  return {b.constant(codes), b.constant(factors), b.constant(shifted), bits, block, columns};
}

/// The call of the float product that a packed one stands for.
Call withFloats(const Call& call, const Tensor& weight) {
  static const Attributes kTransposed{attribute(true), Program()};
  return {&kMatMul, &kTransposed, {call.inputs[0], &weight, call.inputs[2]}, call.outputs};
}

void inferProduct(Call& call) {
  const Tensor weight(DType::Float32, unpackedShape(call, 1, 3));
  Call inFloats = withFloats(call, weight);
  kMatMul.infer(inFloats);
  call.outputs = inFloats.outputs;
}

void evaluateProduct(const Call& call) {
  const Tensor weight = Tensor::allocate(DType::Float32, unpackedShape(call, 1, 3));
  evaluateUnpack({&kUnpack, call.attributes, {call.inputs[1], call.inputs[3], call.inputs[4]}, {weight}});
  evaluate(withFloats(call, weight));
  evaluateEpilogue(call);
}

}  // namespace

const Operator kPackedMatMul{
    .signature =
        "packed_matmul(Tensor x, Tensor codes, Tensor? bias, Tensor scales, Tensor offsets, Tensor[] operands, *, int "
        "bits, int block, int columns, Program epilogue) -> Tensor",
    .infer = inferProduct,
    .evaluate = evaluateProduct,
};

const Operator kUnpack{
    .signature = "unpack(Tensor codes, Tensor scales, Tensor offsets, *, int bits, int block, int columns) -> Tensor",
    .infer = [](Call& call) { call.outputs.emplace_back(DType::Float32, unpackedShape(call, 0, 1)); },
    .evaluate = evaluateUnpack,
};

ValueId unpack(Builder& b, const PackedMatrix& matrix) {
  return b.emitAll(kUnpack, {matrix.codes, matrix.scales, matrix.offsets}, {matrix.bits, matrix.block, matrix.columns},
                   false)[0];
}

ValueId packedMatrixOf(Builder& b, const Tensor& levels, const Tensor& scales, const Tensor& offsets, int64_t block) {
  return unpack(b, pack(b, levels, scales, offsets, block));
}

PackedMatrix packLevels(Builder& b, const Tensor& levels, const Scaling& scaling) {
  requireRank(levels, 2, "a packed matrix");
  const int64_t block = scaling.block != 0 ? scaling.block : std::max<int64_t>(levels.shape()[1], 1);
  const Shape blocks{levels.shape()[0], ceilDivide(levels.shape()[1], block)};
  const Tensor scales = Tensor::allocate(DType::Float32, blocks);
  const Tensor offsets = Tensor::zeros(DType::Float32, blocks);
  const auto at = [&](ValueId id, size_t i) {
    const Tensor& numbers = b.tensor(id);
    return static_cast<float>(numbers.real(numbers.count() == 1 ? 0 : i));
  };
  for (const ValueId id : {scaling.scale, scaling.zero})
    require(id == kNone || b.tensor(id).count() == 1 || b.tensor(id).count() == scales.count(),
            "the scales do not fit");
  for (size_t i = 0, count = scales.count(); i < count; ++i) {
    scales.floats()[i] = at(scaling.scale, i);
    if (scaling.zero != kNone) offsets.floats()[i] = -at(scaling.zero, i) * scales.floats()[i];
  }
  return pack(b, levels, scales, offsets, block);
}

ValueId packedMatMul(Builder& b, ValueId x, const PackedMatrix& weight, ValueId bias) {
  return b.emit(kPackedMatMul, {x, weight.codes, bias, weight.scales, weight.offsets},
                {weight.bits, weight.block, weight.columns, Program()});
}

}  // namespace ocellus::ops
