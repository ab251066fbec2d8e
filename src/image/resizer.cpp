#include "image/resizer.h"

#include <cstring>

#include "base/arithmetic.h"

namespace ocellus::image {
namespace {

Buffer zeros(int64_t bytes) {
  Buffer buffer(bytes);
  std::memset(buffer.data(), 0, buffer.size());
  return buffer;
}

}  // namespace

Resizer::Resizer(const Picture& picture, const Placement& placement, Sampling sampling)
    : placement_(placement),
      antialias_(sampling.antialias),
      columns_(placement.x, sampling),
      rows_(placement.y, sampling),
      reader_(picture, columns_) {
  prepareRowFilter();
  const int64_t taps = roundUp(rows_.widest(), 2);
  ring_.reserve(taps * filter_.count * kRgbaBytes * sizeof(int16_t));
  ringRows_.reserve(taps * sizeof(int32_t));
  blendRows_.reserve(taps * sizeof(int16_t*));
  blendWeights_.reserve(taps * sizeof(int16_t));
  sampled_.reserve(filter_.count * kRgbaBytes);
}

// Every pixel gets the same number of taps, the spare ones with no weight.
void Resizer::prepareRowFilter() {
  constexpr int kFineBits = Taps::kBits - Taps::kShortBits;
  const int32_t count = roundUp(columns_.size(), kFilterGroup);
  const int32_t pairs = ceilDivide(columns_.widest(), 2);
  const int32_t weightsPerPixel = pairs * (antialias_ ? 4 : 2);
  filterOffsets_ = zeros(count * sizeof(uint32_t));
  filterWeights_ = zeros(int64_t{count} * weightsPerPixel * sizeof(int16_t));
  filter_ = {reader_.packing(), static_cast<size_t>(count), filterOffsets_.as<uint32_t>(), static_cast<size_t>(pairs),
             filterWeights_.as<int16_t>()};

  for (int32_t x = 0; x < columns_.size(); ++x) {
    const Taps::Window window = columns_.window(x);
    const int32_t position = reader_.positionOf(window.first);
    // At the end of the row the spare taps go in front, or they could reach beyond the slack.
    const int32_t spare = std::max(position + columns_.widest() - reader_.length(), 0);
    filterOffsets_.as<uint32_t>()[x] = (position - spare) * filter_.packing.bytes;
    int16_t* weights = filterWeights_.as<int16_t>() + x * weightsPerPixel;
    if (!antialias_) {
      columns_.shortWeights(x, weights + spare);
      continue;
    }
    for (int32_t tap = spare; tap < spare + window.count; ++tap) {
      const int32_t weight = columns_.weights(x)[tap - spare];
      int16_t* slot = weights + tap / 2 * 4 + tap % 2;
      slot[0] = static_cast<int16_t>(weight >> kFineBits);
      slot[2] = static_cast<int16_t>(weight & ((1 << kFineBits) - 1));
    }
  }
}

const int16_t* Resizer::filteredRow(const uint8_t* pixels, int32_t y) {
  const int32_t slot = y % rows_.widest();
  int16_t* filtered = ring_.as<int16_t>() + slot * filter_.count * kRgbaBytes;
  if (int32_t& held = ringRows_.as<int32_t>()[slot]; held != y) {
    (antialias_ ? filterRowToLevels : filterRow)(filter_, reader_.read(pixels, y), filtered);
    held = y;
  }
  return filtered;
}

void Resizer::sampleRow(const uint8_t* pixels, int32_t row) {
  const auto [first, count] = rows_.window(row);
  if (columns_.widest() == 1 && count == 1) return pickPixels(filter_, reader_.read(pixels, first), sampled_.data());

  const int16_t** rows = blendRows_.as<const int16_t*>();
  int16_t* weights = blendWeights_.as<int16_t>();
  rows_.shortWeights(row, weights);
  for (int32_t tap = 0; tap < count; ++tap) rows[tap] = filteredRow(pixels, first + tap);
  if (count % 2) {
    rows[count] = rows[0];
    weights[count] = 0;
  }
  blendRows({filter_.count, ceilDivide<size_t>(count, 2), rows, weights, filter_.packing.hasAlpha()}, sampled_.data());
}

void Resizer::run(const uint8_t* pixels, const TensorWriter& writer, void* tensor) {
  std::memset(ringRows_.data(), -1, ringRows_.size());
  const auto& [x, y] = placement_;
  for (int32_t row = 0; row < y.tensor; ++row) {
    if (row < y.begin() || row >= y.end()) {
      writer.pad(tensor, row, 0, x.tensor);
      continue;
    }
    sampleRow(pixels, row - y.begin());
    writer.pad(tensor, row, 0, x.begin());
    writer.write(tensor, row, x.begin(), x.end(), sampled_.data());
    writer.pad(tensor, row, x.end(), x.tensor);
  }
}

}  // namespace ocellus::image
