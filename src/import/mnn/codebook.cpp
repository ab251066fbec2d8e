#include "import/mnn/codebook.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/arithmetic.h"
#include "base/error.h"

namespace ocellus::mnn {
namespace {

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
    std::array<uint16_t, 256> counts{};
    for (const uint8_t byte : reader.take(size == 0 ? 256 : size)) ++counts[byte ^ 0x80];
    // Codes count through the levels in ascending order.
    for (int i = 0; i < 256; ++i) levels.insert(levels.end(), counts[i], static_cast<uint8_t>(i ^ 0x80));
    bits = std::max<uint32_t>(std::bit_width(levels.size() - 1), 1);
  }

  uint8_t at(uint32_t code) const {
    if (code >= levels.size()) fail(ErrorCode::InvalidModel, "a weight is outside its codebook");
    return levels[code];
  }

  /// Their bytes.
  std::vector<uint8_t> levels;
  uint32_t bits;
};

Shape readShape(PayloadReader& reader, bool wideHeader) {
  const uint32_t rank = reader.number(1);
  require(rank >= 1 && rank <= 4, "the encoded weights have ", rank, " dimensions");
  Shape shape;
  for (uint32_t i = 0; i < rank; ++i) shape.append(reader.number(wideHeader ? 4 : 2));
  return shape;
}

}  // namespace

Tensor denseLevels(Bytes payload, bool wideHeader) {
  PayloadReader reader(payload);
  const int64_t count = elementCount(readShape(reader, wideHeader));
  const Codebook codebook(reader);
  BitFields codes = reader.fields(count, codebook.bits);
  Tensor levels = Tensor::allocate(DType::Int8, {count});
  for (uint8_t& level : std::span(levels.data(), levels.count())) level = codebook.at(codes.next());
  return levels;
}

Tensor sparseLevels(Bytes payload, bool wideHeader, std::span<const float> scales) {
  PayloadReader reader(payload);
  const Shape shape = readShape(reader, wideHeader);
  const uint32_t stored = reader.number(4);
  const uint32_t stepBits = reader.number(1);
  require(stepBits <= 32, "the encoded weights have steps of ", stepBits, " bits");
  BitFields steps = reader.fields(stored, stepBits);
  const Codebook codebook(reader);
  BitFields codes = reader.fields(stored, codebook.bits);

  Tensor levels = Tensor::zeros(DType::Int8, {elementCount(shape)});
  const size_t count = levels.count();
  if (count != 0 && static_cast<int64_t>(scales.size()) == 2 * shape[0]) {
    // With a (minimum, scale) for each row, the gaps get the level that stands for zero.
    const size_t length = count / (scales.size() / 2);
    for (size_t row = 0; row < scales.size() / 2; ++row) {
      const float zero = scales[2 * row + 1] > 1e-6F ? std::round(-scales[2 * row] / scales[2 * row + 1]) : 0;
      const int64_t level = saturateToInteger(zero - static_cast<float>(1U << (codebook.bits - 1)));
      std::fill_n(levels.data() + row * length, length, static_cast<uint8_t>(level));
    }
  }
  uint64_t position = 0;
  for (uint32_t i = 0; i < stored; ++i) {
    position += steps.next();
    require(position < count, "a sparse weight is outside its tensor");
    levels.data()[position] = codebook.at(codes.next());
  }
  return levels;
}

std::optional<PackedCodes> denseCodes(Bytes payload, bool wideHeader) {
  PayloadReader reader(payload);
  const int64_t count = elementCount(readShape(reader, wideHeader));
  const Codebook codebook(reader);
  const uint32_t bits = codebook.bits;
  if ((bits != 2 && bits != 4 && bits != 8) || codebook.levels.size() != 1U << bits) return std::nullopt;
  for (size_t code = 0; code < codebook.levels.size(); ++code) {
    if (codebook.levels[code] != static_cast<uint8_t>(codebook.levels[0] + code)) return std::nullopt;
  }
  std::array<uint8_t, 256> reversed{};
  for (uint32_t byte = 0; byte < reversed.size(); ++byte) {
    for (uint32_t bit = 0; bit < 8; bit += bits)
      reversed[byte] |= (byte >> bit & ((1U << bits) - 1)) << (8 - bits - bit);
  }
  const Bytes stored = reader.take(ceilDivide<int64_t>(count, 8 / bits));
  const Tensor bytes = Tensor::allocate(DType::Uint8, {std::ssize(stored)});
  std::ranges::transform(stored, bytes.data(), [&](uint8_t byte) { return reversed[byte]; });
  return PackedCodes{bytes, bits, static_cast<int8_t>(codebook.levels[0]), count};
}

}  // namespace ocellus::mnn
