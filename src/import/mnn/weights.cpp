#include "import/mnn/weights.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/arithmetic.h"
#include "import/mnn/operator.h"

namespace ocellus::mnn {
namespace {

enum Encoding : uint8_t { DenseCodebook = 1, SparseCodebook = 2, Float16 = 3, RawInt8 = 4 };

/// Fields are packed most significant bit first, and each array is padded to a whole byte.
class BitFields {
 public:
  BitFields(Bytes bytes, uint32_t width) : bytes_(bytes), width_(width) {}

  uint32_t next() {
    while (available_ < width_) {
      window_ = window_ << 8 | bytes_[position_++];
      available_ += 8;
    }
    available_ -= width_;
    return static_cast<uint32_t>(window_ >> available_ & ((uint64_t{1} << width_) - 1));
  }

 private:
  Bytes bytes_;
  uint32_t width_;
  size_t position_ = 0;
  uint64_t window_ = 0;
  uint32_t available_ = 0;
};

class PayloadReader {
 public:
  explicit PayloadReader(Bytes bytes) : rest_(bytes) {}

  Bytes take(int64_t count) {
    require(count <= static_cast<int64_t>(rest_.size()), "the encoded weights are cut off");
    const Bytes taken = rest_.first(static_cast<size_t>(count));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  uint32_t number(int64_t bytes) {
    uint32_t value = 0;
    uint32_t shift = 0;
    for (const uint8_t byte : take(bytes)) value |= uint32_t{byte} << std::exchange(shift, shift + 8);
    return value;
  }

  BitFields fields(int64_t count, uint32_t width) {
    return {take(ceilDivide<int64_t>(checkedMultiply(count, width), 8)), width};
  }

 private:
  Bytes rest_;
};

struct Codebook {
  explicit Codebook(PayloadReader& reader) {
    const uint32_t size = reader.number(1);
    for (const uint8_t byte : reader.take(size == 0 ? 256 : size)) values.push_back(static_cast<int8_t>(byte));
    std::ranges::sort(values);
    bits = std::max<uint32_t>(std::bit_width(values.size() - 1), 1);
  }

  float at(uint32_t index) const {
    if (index >= values.size()) fail(ErrorCode::InvalidModel, "a weight is outside its codebook");
    return values[index];
  }

  std::vector<int8_t> values;
  uint32_t bits;
};

Shape readShape(PayloadReader& reader, const wire::EncodedWeights& encoded) {
  const uint32_t rank = reader.number(1);
  require(rank >= 1 && rank <= 4, "the encoded weights have ", rank, " dimensions");
  Shape shape;
  for (uint32_t i = 0; i < rank; ++i) shape.append(reader.number(encoded.wide_header() ? 4 : 2));
  return shape;
}

Tensor denseLevels(const wire::EncodedWeights& encoded) {
  PayloadReader reader(bytesOf(encoded.payload()));
  const int64_t count = elementCount(readShape(reader, encoded));
  const Codebook codebook(reader);
  BitFields indices = reader.fields(count, codebook.bits);
  Tensor levels = Tensor::allocate(DType::Float32, {count});
  for (float& level : std::span(levels.floats(), levels.count())) level = codebook.at(indices.next());
  return levels;
}

Tensor sparseLevels(const wire::EncodedWeights& encoded, std::span<const float> scales) {
  PayloadReader reader(bytesOf(encoded.payload()));
  const Shape shape = readShape(reader, encoded);
  const uint32_t stored = reader.number(4);
  const uint32_t stepBits = reader.number(1);
  require(stepBits <= 32, "the encoded weights have steps of ", stepBits, " bits");
  BitFields steps = reader.fields(stored, stepBits);
  const Codebook codebook(reader);
  BitFields indices = reader.fields(stored, codebook.bits);

  Tensor levels = Tensor::zeros(DType::Float32, {elementCount(shape)});
  const size_t count = levels.count();
  if (count != 0 && static_cast<int64_t>(scales.size()) == 2 * shape[0]) {
    // With a (minimum, scale) for each row, the gaps get the level that stands for zero.
    const size_t length = count / (scales.size() / 2);
    for (size_t row = 0; row < scales.size() / 2; ++row) {
      const float zero = scales[2 * row + 1] > 1e-6F ? std::round(-scales[2 * row] / scales[2 * row + 1]) : 0;
      std::fill_n(levels.floats() + row * length, length, zero - static_cast<float>(1U << (codebook.bits - 1)));
    }
  }
  uint64_t position = 0;
  for (uint32_t i = 0; i < stored; ++i) {
    position += steps.next();
    require(position < count, "a sparse weight is outside its tensor");
    levels.floats()[position] = codebook.at(indices.next());
  }
  return levels;
}

Tensor rawLevels(Bytes bytes) {
  Tensor levels = Tensor::allocate(DType::Float32, {static_cast<int64_t>(bytes.size())});
  std::ranges::transform(bytes, levels.floats(), [](uint8_t byte) { return static_cast<int8_t>(byte); });
  return levels;
}

/// Each scale, or each pair of an offset and a scale, covers an equal run of the flat weights.
void dequantize(const Tensor& levels, const wire::EncodedWeights& encoded, std::span<const float> scales) {
  const bool oldRaw = encoded.encoding() == RawInt8 && encoded.lowest() == 0 && encoded.factor() == 0;
  const bool asymmetric = encoded.asymmetric() != 0 || oldRaw;
  const size_t runs = asymmetric ? scales.size() / 2 : scales.size();
  require(runs != 0 && levels.count() % runs == 0, levels.count(), " weights do not divide among ", runs, " scales");
  const float factor = encoded.ignore_factor() || oldRaw ? 1 : encoded.factor();
  const int32_t lowest = encoded.lowest() == 0 ? -128 : std::min(encoded.lowest(), 0);
  const size_t length = levels.count() / runs;
  for (size_t run = 0; run < runs; ++run) {
    const float scale = scales[asymmetric ? 2 * run + 1 : run];
    const float offset = asymmetric ? scales[2 * run] - static_cast<float>(lowest) * scale : 0;
    for (float& weight : std::span(levels.floats() + run * length, length)) weight = (weight * scale + offset) * factor;
  }
}

Tensor halfVector(Bytes bytes) { return Tensor::widened({static_cast<int64_t>(bytes.size() / 2)}, bytes, halfToFloat); }

Tensor floatVector(Bytes bytes) {
  return Tensor::copyOf(DType::Float32, {static_cast<int64_t>(bytes.size() / 4)}, bytes);
}

Tensor sparseFloats(const wire::EncodedWeights& encoded) {
  const std::span<const uint32_t> positions = viewOf(encoded.sparse_positions());
  const std::span<const float> values = viewOf(encoded.scales());
  require(positions.size() == values.size(), "sparse weights have ", values.size(), " values for ", positions.size(),
          " positions");
  Tensor weights = Tensor::zeros(DType::Float32, {encoded.sparse_size()});
  for (size_t i = 0; i < positions.size(); ++i) {
    require(positions[i] < encoded.sparse_size(), "a sparse weight is outside its tensor");
    weights.floats()[positions[i]] = values[i];
  }
  return weights;
}

}  // namespace

Tensor decodeWeights(const wire::Conv& conv) {
  rejectExternalWeights(conv.external());
  if (conv.encoded() == nullptr) return floatVector(bytesOf(conv.weights()));
  const wire::EncodedWeights& encoded = *conv.encoded();
  if (encoded.sparse_positions() != nullptr) return sparseFloats(encoded);
  if (encoded.encoding() == Float16 || countOf(encoded.payload()) == 0) return halfVector(bytesOf(encoded.payload()));

  const Tensor stored =
      encoded.scales_are_half() ? halfVector(bytesOf(encoded.half_scales())) : floatVector(bytesOf(encoded.scales()));
  const std::span<const float> scales(stored.floats(), stored.count());
  Tensor weights;
  switch (encoded.encoding()) {
    case DenseCodebook: weights = denseLevels(encoded); break;
    case SparseCodebook: weights = sparseLevels(encoded, scales); break;
    case RawInt8: weights = rawLevels(bytesOf(encoded.payload())); break;
    default: unsupported("the weight encoding ", encoded.encoding());
  }
  dequantize(weights, encoded, scales);
  return weights;
}

Tensor decodeBlob(const wire::Blob& blob) {
  rejectExternalWeights(blob.external());
  const Shape shape = dimsOf(blob.shape());
  const DType dtype = dtypeOf(blob.type());
  if (blob.type() == wire::ElementType::Half) return Tensor::widened(shape, bytesOf(blob.uint8s()), halfToFloat);
  if (blob.type() == wire::ElementType::Bfloat16)
    return Tensor::widened(shape, bytesOf(blob.uint8s()), bfloat16ToFloat);
  if (countOf(blob.int64s()) != 0) unsupported("int64 constants");
  switch (dtype) {
    case DType::Float32: return Tensor::copyOf(dtype, shape, bytesOf(blob.floats()));
    case DType::Int32: return Tensor::copyOf(dtype, shape, bytesOf(blob.int32s()));
    case DType::Int8: return Tensor::copyOf(dtype, shape, bytesOf(blob.int8s()));
    case DType::Uint8: return Tensor::copyOf(dtype, shape, bytesOf(blob.uint8s()));
    default: unsupported(dtype, " constants");
  }
}

}  // namespace ocellus::mnn
