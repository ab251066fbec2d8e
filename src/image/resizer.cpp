#include "image/resizer.h"

#include <cstring>
#include <utility>

#include "base/arithmetic.h"

namespace ocellus::image {
namespace {

Buffer zeros(int64_t bytes) {
  Buffer buffer(bytes);
  std::memset(buffer.data(), 0, buffer.size());
  return buffer;
}

/// Pillow clips bicubic overshoot between its passes, so their order shows in the result. Version
/// 13 starts with the vertical one where the height shrinks by over twice as much as the width.
bool mustBlendFirst(const Placement& placement, Sampling sampling) {
  const int64_t droppedColumns = placement.x.source - placement.x.resized;
  const int64_t droppedRows = placement.y.source - placement.y.resized;
  return sampling.antialias && sampling.filter == Filter::Bicubic && droppedRows > 0 &&
         droppedRows > 2 * droppedColumns;
}

}  // namespace

Resizer::Resizer(const Picture& picture, const Placement& placement, Sampling sampling)
    : placement_(placement),
      antialias_(sampling.antialias),
      blendsFirst_(mustBlendFirst(placement, sampling)),
      columns_(placement.x, sampling),
      rows_(placement.y, sampling),
      reader_(picture, columns_),
      interpolates_(sampling.filter == Filter::Bilinear && !antialias_) {
  prepareRowFilter();
  const size_t sampledBytes = filter_.count * kRgbaBytes;
  sampled_.reserve(sampledBytes);
  blendLength_ = blendsFirst_ ? roundUp(reader_.rowBytes(), kFilterGroup * kRgbaBytes) : sampledBytes;
  ringStride_ = blendLength_ * (blendsFirst_ ? sizeof(uint8_t) : sizeof(int16_t));
  const int64_t taps = roundUp(rows_.widest(), 2);
  ring_.reserve(taps * ringStride_);
  ringRows_.reserve(taps * sizeof(int32_t));
  blendRows_.reserve(taps * sizeof(void*));
  blendWeights_.reserve(taps * 2 * sizeof(int16_t));
  if (blendsFirst_) {
    blended_.reserve(blendLength_);
    filtered_.reserve(sampledBytes * sizeof(int16_t));
  }
}

// Every pixel gets the same number of taps, the spare ones with no weight.
void Resizer::prepareRowFilter() {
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
    columnsFollowOn_ &= window.first == columns_.window(0).first + x;
    columnsAreHalfway_ &= columns_.isHalfway(x);
    antialias_ ? columns_.splitWeights(x, spare, weights) : columns_.shortWeights(x, weights + spare);
  }
}

const void* Resizer::rowForBlending(const uint8_t* pixels, int32_t y) {
  const int32_t slot = y % rows_.widest();
  void* kept = ring_.data() + slot * ringStride_;
  if (std::exchange(ringRows_.as<int32_t>()[slot], y) == y) return kept;
  const uint8_t* row = reader_.read(pixels, y);
  if (blendsFirst_) return std::memcpy(kept, row, reader_.rowBytes());
  (antialias_ ? filterRowToLevels : filterRow)(filter_, row, static_cast<int16_t*>(kept));
  return kept;
}

void Resizer::sampleRow(const uint8_t* pixels, int32_t row) {
  const auto [first, count] = rows_.window(row);
  if (columns_.widest() == 1 && count == 1) {
    return (columnsFollowOn_ ? copyPixels : pickPixels)(filter_, reader_.read(pixels, first), sampled_.data());
  }
  if (interpolates_) return interpolateRow(pixels, row);

  const void** rows = blendRows_.as<const void*>();
  for (int32_t tap = 0; tap < count; ++tap) rows[tap] = rowForBlending(pixels, first + tap);
  if (count % 2) rows[count] = rows[0];  // The spare tap has no weight.
  int16_t* weights = blendWeights_.as<int16_t>();
  std::memset(weights, 0, blendWeights_.size());
  const RowBlend blend{blendLength_, ceilDivide<size_t>(count, 2), rows, weights};
  if (blendsFirst_) {
    rows_.splitWeights(row, 0, weights);
    blendThenFilter(blend);
  } else {
    rows_.shortWeights(row, weights);
    blendRows(blend, filter_.packing.hasAlpha(), sampled_.data());
  }
}

void Resizer::interpolateRow(const uint8_t* pixels, int32_t row) {
  const uint8_t** kept = blendRows_.as<const uint8_t*>();
  const auto read = [&](int32_t y) {
    if (std::exchange(ringRows_.as<int32_t>()[y % 2], y) != y) kept[y % 2] = reader_.read(pixels, y);
    return kept[y % 2];
  };
  const Taps::Window window = rows_.window(row);
  const uint8_t* upper = read(window.first);
  const uint8_t* lower = read(window.first + window.count - 1);
  if (columnsAreHalfway_ && rows_.isHalfway(row) && filter_.packing.bytes == kRgbaBytes) {
    return averageRows(filter_, upper, lower, sampled_.data());
  }
  int16_t weights[2] = {};
  rows_.shortWeights(row, weights);
  interpolateRows(filter_, upper, lower, weights[0], ring_.as<int16_t>(), sampled_.data());
}

void Resizer::blendThenFilter(const RowBlend& blend) {
  blendBytes(blend, blended_.data());
  filterRowToLevels(filter_, blended_.data(), filtered_.as<int16_t>());
  // A blend of one row narrows it to bytes.
  const void* rows[] = {filtered_.data(), filtered_.data()};
  constexpr int16_t kWhole[] = {1 << Taps::kShortBits, 0};
  blendRows({sampled_.size(), 1, rows, kWhole}, filter_.packing.hasAlpha(), sampled_.data());
}

void Resizer::run(const uint8_t* pixels, const TensorWriter& writer, void* tensor, bool isPadded) {
  std::memset(ringRows_.data(), -1, ringRows_.size());
  const auto& [x, y] = placement_;
  const bool rowsAreReady = columnsFollowOn_ && columns_.widest() == 1 && rows_.widest() == 1 &&
                            filter_.packing.byteOf == packingOf(PixelFormat::Rgba).byteOf && !writer.computesLuma();
  const auto pad = [&](int32_t row, int32_t begin, int32_t end) {
    if (!isPadded) writer.pad(tensor, row, begin, end);
  };
  for (int32_t row = 0; row < y.tensor; ++row) {
    if (row < y.begin() || row >= y.end()) {
      pad(row, 0, x.tensor);
      continue;
    }
    pad(row, 0, x.begin());
    if (rowsAreReady) {
      const uint8_t* source = reader_.read(pixels, rows_.window(row - y.begin()).first);
      writer.store(tensor, row, x.begin(), x.end(), source + filter_.offsets[0]);
    } else {
      sampleRow(pixels, row - y.begin());
      writer.write(tensor, row, x.begin(), x.end(), sampled_.data());
    }
    pad(row, x.end(), x.tensor);
  }
}

}  // namespace ocellus::image
