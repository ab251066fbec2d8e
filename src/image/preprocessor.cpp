#include "image/preprocessor.h"

#include "base/error.h"

namespace ocellus::image {
namespace {

Placement placeTurned(Size size, const Options& options) {
  return place(options.orientation.turn(size), options.framing);
}

Size tensorOf(const Placement& placement) { return {placement.x.tensor, placement.y.tensor}; }

Area areaOf(const Placement& placement) {
  return {{placement.x.begin(), placement.x.end()}, {placement.y.begin(), placement.y.end()}};
}

/// Turns a picture, and stretches it to where it is placed.
Matrix turnAndPlace(Size size, Orientation orientation, const Placement& placement) {
  const auto& [x, y] = placement;
  return chain(orientation.matrix(size, {x.resized, y.resized}), shift(x.offset, y.offset));
}

/// From the tensor to the picture, with whole coordinates at the centres of pixels.
Matrix betweenCentres(const Matrix& toTensor) {
  return chain(chain(shift(0.5, 0.5), invert(toTensor, "the matrix")), shift(-0.5, -0.5));
}

uint32_t paddingAsRgba(const Encoding& encoding) {
  const Packing packing = packingOf(encoding.format);
  uint32_t color = 0;
  for (size_t channel = 0; channel < kRgbaBytes; ++channel) {
    const uint8_t byte = packing.byteOf[channel];
    if (byte != Packing::kAbsent) color |= uint32_t{encoding.pad[byte]} << (8 * channel);
  }
  return color;
}

Size firstSize(Size source, const Options& options) {
  return options.regions && !options.regions->empty() ? sizeOf(options.regions->front()) : source;
}

}  // namespace

Preprocessor::Preprocessor(const Picture& picture, const Options& options)
    : picture_(picture),
      sourceSize_(options.shownSize.value_or(options.shown.turn(picture.size))),
      tensorSize_(tensorOf(placeTurned(firstSize(sourceSize_, options), options))),
      writer_(tensorSize_, options.encoding) {
  if (options.regions) {
    for (const Quadrilateral& region : *options.regions) planRegion(region, options);
  } else if (options.matrix) {
    planWarp(*options.matrix, {{0, tensorSize_.width}, {0, tensorSize_.height}}, options);
  } else {
    planResize(options);
  }
  if (!crops_.empty()) row_.reserve((tensorSize_.width + kFilterGroup) * kRgbaBytes);
}

void Preprocessor::planResize(const Options& options) {
  Placement placement = placeTurned(sourceSize_, options);
  matrices_.push_back(turnAndPlace(sourceSize_, options.orientation, placement));
  const Orientation orientation = options.shown.then(options.orientation);
  const Size turned = orientation.turn(picture_.size);
  placement.x.source = turned.width;
  placement.y.source = turned.height;
  if (orientation.isUpright()) {
    resizer_.emplace(picture_, placement, options.sampling);
    return;
  }

  const Area area = areaOf(placement);
  for (AxisPlacement* axis : {&placement.x, &placement.y})
    *axis = {axis->source, axis->resized, axis->offset - axis->begin(), axis->end() - axis->begin()};
  const Placement unturned = orientation.undo(placement);
  const Picture resized(PixelFormat::Rgba, tensorOf(unturned));
  resizer_.emplace(picture_, unturned, options.sampling);
  resizedWriter_.emplace(resized.size, Encoding{PixelFormat::Rgba, Layout::Nhwc, DType::Uint8});
  resized_.reserve(resized.byteCount);
  const Matrix toTensor =
      chain(orientation.matrix(resized.size, tensorOf(placement)), shift(area.x.begin, area.y.begin));
  crops_.push_back({{resized, {.toSource = betweenCentres(toTensor), .filter = Filter::Nearest}}, area});
}

void Preprocessor::planRegion(const Quadrilateral& region, const Options& options) {
  const Placement placement = placeTurned(sizeOf(region), options);
  requireInput(placement.x.tensor == tensorSize_.width && placement.y.tensor == tensorSize_.height,
               "regions of different sizes need the options 'width' and 'height'");
  const Matrix toUnitSquare = invert(fromUnitSquare(region), "a region");
  planWarp(chain(toUnitSquare, turnAndPlace({1, 1}, options.orientation, placement)), areaOf(placement), options);
}

void Preprocessor::planWarp(const Matrix& toTensor, const Area& area, const Options& options) {
  const Warp warp{.toSource = betweenCentres(chain(options.shown.matrix(picture_.size, sourceSize_), toTensor)),
                  .filter = options.sampling.filter,
                  .borderColor = paddingAsRgba(options.encoding),
                  .decode = isYuv(picture_.format) ? ColorStep::fromVideo(picture_.colorSpace) : ColorStep{}};
  matrices_.push_back(toTensor);
  crops_.push_back({{picture_, warp}, area});
}

void Preprocessor::forEachNeededRange(RangeVisitor visit) const {
  if (resizer_) {
    const Resizer& resizer = *resizer_;
    const auto columnsOf = [&](int32_t y) { return Interval{0, resizer.readsRow(y) ? picture_.size.width : 0}; };
    return picture_.forEachRange(columnsOf, visit);
  }
  std::vector<Interval> needed(picture_.size.height, {picture_.size.width, 0});
  for (const Crop& crop : crops_) {
    const auto [columns, rows] = crop.warper.sourceOf(crop.area);
    for (int32_t y = rows.begin; y < rows.end; ++y)
      needed[y] = {std::min(needed[y].begin, columns.begin), std::max(needed[y].end, columns.end)};
  }
  picture_.forEachRange([&](int32_t y) { return needed[y]; }, visit);
}

void Preprocessor::run(const uint8_t* pixels, void* tensor, size_t region, bool holdsEarlierRun) {
  requireInput(region < matrices_.size(), "there is no region ", region);
  if (resizer_) {
    if (!resizedWriter_) return resizer_->run(pixels, writer_, tensor, holdsEarlierRun);
    resizer_->run(pixels, *resizedWriter_, resized_.data());
    pixels = resized_.data();
  }
  const auto& [warper, area] = crops_[region];
  for (int32_t row = 0; row < tensorSize_.height; ++row) {
    const Interval shown = area.y.contains(row) ? area.x : Interval{0, 0};
    warper.sample(pixels, row, shown, row_.data());
    writer_.pad(tensor, row, 0, shown.begin);
    writer_.write(tensor, row, shown.begin, shown.end, row_.data());
    writer_.pad(tensor, row, shown.end, tensorSize_.width);
  }
}

}  // namespace ocellus::image
