#include "import/mnn/weights.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "import/mnn/codebook.h"
#include "ops/packed_matrix.h"
#include "ops/quantization.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

enum Encoding : uint8_t { DenseCodebook = 1, SparseCodebook = 2, Float16 = 3, RawInt8 = 4 };
/// In the weight file.
enum EncodedPart : uint8_t { kPayload, kScales, kBias, kSparsePositions };

bool isExternal(const External* external) { return countOf(external) > 1; }

Tensor halfVector(Bytes bytes) { return Tensor::widened({std::ssize(bytes) / 2}, bytes, Half::Float16); }

Tensor vectorOf(DType dtype, Bytes bytes) {
  return Tensor::copyOf(dtype, {static_cast<int64_t>(bytes.size() / elementSize(dtype))}, bytes);
}

class EncodedWeights {
 public:
  EncodedWeights(const Op& op, const wire::EncodedWeights& stored, const External* external)
      : b_(op.b),
        stored_(stored),
        payload_(op.stored(bytesOf(stored.payload()), external, kPayload)),
        positions_(op.stored(bytesOf(stored.sparse_positions()), external, kSparsePositions)),
        numbers_(stored.scales_are_half()
                     ? halfVector(op.stored(bytesOf(stored.half_scales()), external, kScales))
                     : vectorOf(DType::Float32, op.stored(bytesOf(stored.scales()), external, kScales))) {}

  Tensor levels() const {
    switch (stored_.encoding()) {
      case DenseCodebook: return denseLevels(payload_, stored_.wide_header());
      case SparseCodebook: return sparseLevels(payload_, stored_.wide_header(), {numbers_.floats(), numbers_.count()});
      case RawInt8: return vectorOf(DType::Int8, payload_);
      default: unsupported("the weight encoding ", stored_.encoding());
    }
  }

  /// In any shape that has the elements in order.
  ValueId decode(int64_t rows, WeightUse use) {
    if (stored_.sparse_positions() != nullptr || !positions_.empty()) return b_.constant(sparseFloats());
    if (stored_.encoding() == Float16 || payload_.empty()) return b_.constant(halfVector(payload_));
    readScales();
    const int64_t runs = scales_.shape()[0];
    if (use == WeightUse::Product && runs % rows == 0) return packed(rows);
    const Tensor all = levels();
    const Tensor byRun = all.reshaped({runs, runLength(all.shape()[0])});
    const ValueId zeros = use == WeightUse::Integers && runs == rows ? wholeZeroPoints() : kNone;
    return zeros != kNone ? ops::dequantize(b_, b_.constant(byRun), {b_.constant(scales_), zeros})
                          : b_.constant(widened(byRun));
  }

 private:
  /// Each scale and offset covers an equal run of the flat weights.
  void readScales() {
    const bool oldRaw = stored_.encoding() == RawInt8 && stored_.lowest() == 0 && stored_.factor() == 0;
    const bool asymmetric = stored_.asymmetric() != 0 || oldRaw;
    const size_t runs = numbers_.count() / (asymmetric ? 2 : 1);
    require(runs != 0, "the encoded weights have no scales");
    const float factor = stored_.ignore_factor() || oldRaw ? 1 : stored_.factor();
    const auto lowest = static_cast<float>(stored_.lowest() == 0 ? -128 : std::min(stored_.lowest(), 0));
    scales_ = Tensor::allocate(DType::Float32, {static_cast<int64_t>(runs)});
    offsets_ = Tensor::zeros(DType::Float32, scales_.shape());
    const float* number = numbers_.floats();
    for (size_t run = 0; run < runs; ++run) {
      if (asymmetric) offsets_.floats()[run] = (number[2 * run] - lowest * number[2 * run + 1]) * factor;
      scales_.floats()[run] = number[asymmetric ? 2 * run + 1 : run] * factor;
    }
  }

  int64_t runLength(int64_t count) const {
    const int64_t runs = scales_.shape()[0];
    require(count != 0 && count % runs == 0, count, " weights do not divide among ", runs, " scales");
    return count / runs;
  }

  Tensor widened(const Tensor& byRun) const {
    Tensor weights = Tensor::allocate(DType::Float32, byRun.shape());
    const auto length = static_cast<size_t>(byRun.shape()[1]);
    for (size_t run = 0, i = 0, runs = scales_.count(); run < runs; ++run) {
      const float scale = scales_.floats()[run];
      const float offset = offsets_.floats()[run];
      for (const size_t end = i + length; i < end; ++i)
        weights.floats()[i] = static_cast<float>(static_cast<int8_t>(byRun.data()[i])) * scale + offset;
    }
    return weights;
  }

  /// kNone if there are none.
  ValueId wholeZeroPoints() const {
    constexpr float kRoundingError = 1e-3F;
    const Tensor zeros = Tensor::allocate(DType::Int8, scales_.shape());
    for (size_t i = 0, count = zeros.count(); i < count; ++i) {
      const float offset = offsets_.floats()[i];
      const float zero = offset == 0 ? 0 : -offset / scales_.floats()[i];
      const float whole = std::round(zero);
      if (!(std::abs(zero - whole) <= kRoundingError && whole >= INT8_MIN && whole <= INT8_MAX)) return kNone;
      zeros.setReal(i, whole);
    }
    return b_.constant(zeros);
  }

  ValueId packed(int64_t rows) const {
    const std::optional<PackedCodes> codes =
        stored_.encoding() == DenseCodebook ? denseCodes(payload_, stored_.wide_header()) : std::nullopt;
    if (!codes || codes->count / rows * codes->bits % 8 != 0) {
      const Tensor all = levels();
      const int64_t block = runLength(all.shape()[0]);
      return ops::packedMatrixOf(b_, all.reshaped({rows, all.shape()[0] / rows}), scales_, offsets_, block);
    }
    const int64_t block = runLength(codes->count);
    for (size_t i = 0, count = scales_.count(); i < count; ++i)
      offsets_.floats()[i] += static_cast<float>(codes->lowest) * scales_.floats()[i];
    const auto byRow = [&](const Tensor& vector) { return ops::reshapeTo(b_, b_.constant(vector), {rows, -1}); };
    return ops::unpack(b_,
                       {byRow(codes->bytes), byRow(scales_), byRow(offsets_), codes->bits, block, codes->count / rows});
  }

  Tensor sparseFloats() const {
    const Tensor positions = vectorOf(DType::Uint32, positions_);
    require(positions.count() == numbers_.count(), "sparse weights have ", numbers_.count(), " values for ",
            positions.count(), " positions");
    Tensor weights = Tensor::zeros(DType::Float32, {stored_.sparse_size()});
    for (size_t i = 0, count = positions.count(); i < count; ++i) {
      require(positions.integer(i) < stored_.sparse_size(), "a sparse weight is outside its tensor");
      weights.floats()[positions.integer(i)] = numbers_.floats()[i];
    }
    return weights;
  }

  Builder& b_;
  const wire::EncodedWeights& stored_;
  Bytes payload_;
  Bytes positions_;
  /// Scales, pairs of a minimum and a scale, or the values of sparse weights.
  Tensor numbers_;
  /// weight = level * scale + offset
  Tensor scales_;
  Tensor offsets_;
};

}  // namespace

bool hasExternalWeights(const wire::Op& op) {
  const auto has = [](const auto* table) { return table != nullptr && isExternal(table->external()); };
  const wire::Rope& rope = orDefaults(op.parameters_as_Rope());
  const wire::FusedLinear& fused = orDefaults(op.parameters_as_FusedLinear());
  return has(op.parameters_as_Conv()) || has(op.parameters_as_Conv3D()) || has(op.parameters_as_Blob()) ||
         has(op.parameters_as_Scale()) || has(op.parameters_as_LayerNorm()) || has(op.parameters_as_GroupNorm()) ||
         has(rope.query_norm()) || has(rope.key_norm()) || has(fused.norm()) ||
         (fused.products() && std::any_of(fused.products()->begin(), fused.products()->end(), has));
}

bool lacksWeights(const wire::Op& op) {
  if (hasExternalWeights(op) || countOf(op.inputs()) > 1) return false;
  if (const wire::Scale* scale = op.parameters_as_Scale()) return countOf(scale->factors()) == 0;
  const wire::Conv* conv = op.parameters_as_Conv();
  if (conv == nullptr || op.type() == wire::OpType::Im2Col) return false;
  const wire::EncodedWeights& encoded = orDefaults(conv->encoded());
  return countOf(conv->weights()) == 0 && countOf(encoded.payload()) == 0 && encoded.sparse_size() == 0 &&
         countOf(orDefaults(conv->integer_form()).weights()) == 0;
}

ValueId decodeWeights(const Op& op, const flatbuffers::Vector<float>* plain, const wire::EncodedWeights* encoded,
                      const External* external, int64_t outputs, WeightUse use) {
  require(outputs > 0, "it has no outputs");
  const bool isPlain = encoded == nullptr || countOf(plain) != 0;
  const ValueId weights =
      isPlain ? op.floats(plain, external) : EncodedWeights(op, *encoded, external).decode(outputs, use);
  require(weights != kNone && !op.b.shape(weights).contains(0), "its weights are missing");
  const Shape& shape = op.b.shape(weights);
  return shape.size() == 2 && shape[0] == outputs ? weights : ops::reshapeTo(op.b, weights, {outputs, -1});
}

Tensor decodeLevels(const Op& op, const wire::EncodedWeights& encoded, const External* external) {
  return EncodedWeights(op, encoded, external).levels();
}

ValueId decodeBias(const Op& op, const wire::Conv& conv) {
  return op.floats(conv.bias(), conv.external(), conv.encoded() ? kBias : 1);
}

Tensor decodeBlob(const Op& op, const wire::Blob& blob) {
  const Shape shape = dimsOf(blob.shape());
  const DType dtype = dtypeOf(blob.type());
  const auto data = [&](const auto* values) { return op.stored(bytesOf(values), blob.external(), 0); };
  if (blob.type() == wire::ElementType::Half) return Tensor::widened(shape, data(blob.uint8s()), Half::Float16);
  if (blob.type() == wire::ElementType::Bfloat16) return Tensor::widened(shape, data(blob.uint8s()), Half::Bfloat16);
  if (countOf(blob.int64s()) != 0) unsupported("int64 constants");
  switch (dtype) {
    case DType::Float32: return Tensor::copyOf(dtype, shape, data(blob.floats()));
    case DType::Int32: return Tensor::copyOf(dtype, shape, data(blob.int32s()));
    case DType::Int8: return Tensor::copyOf(dtype, shape, data(blob.int8s()));
    case DType::Uint8: return Tensor::copyOf(dtype, shape, data(blob.uint8s()));
    default: unsupported(dtype, " constants");
  }
}

}  // namespace ocellus::mnn
