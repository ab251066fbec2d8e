// Dense 3×3 convolutions of stride 1 or 2. Each task takes a block of tiles through the input
// transform, one product per point and the output transform, all in its own scratch memory.
#include <cmath>
#include <utility>

#include "backend/cpu/conv.h"
#include "backend/cpu/epilogue.h"
#include "backend/cpu/patch_product.h"
#include "backend/cpu/pixel_table.h"
#include "base/arithmetic.h"
#include "kernels/gemm.h"
#include "ops/convolution.h"

namespace ocellus::cpu {
namespace {

using kernels::kPanelWidth;
using kernels::Winograd;

/// The transformed inputs and products of a block of tiles: about half of a second-level cache.
constexpr size_t kBlockFloats = 98'304;
/// Each block reads all the weights, which are large.
constexpr size_t kFewestTiles = 24;
constexpr size_t kMostTiles = 48;
/// Keeps the points from falling into the same cache sets.
constexpr size_t kPointGap = 16;

struct Tiling {
  Tiling(const Call& call, const Winograd& winograd)
      : tile(winograd.tile),
        height(static_cast<size_t>(call.output().shape()[1])),
        width(static_cast<size_t>(call.output().shape()[2])),
        down(ceilDivide(height, tile)),
        across(ceilDivide(width, tile)),
        count(static_cast<size_t>(call.shape(0)[0]) * down * across),
        channels(static_cast<size_t>(call.shape(1)[3])),
        outputs(static_cast<size_t>(call.shape(1)[0])) {}

  /// Its transformed inputs and its products.
  size_t valuesOfTile(const Winograd& winograd) const {
    return winograd.phases() * channels + winograd.points() * outputs;
  }
  /// The pixels that so many tiles in a line read.
  static int64_t reach(size_t tiles, const Winograd& winograd) {
    return static_cast<int64_t>((tiles - 1) * winograd.tile * winograd.stride + winograd.side());
  }

  size_t tile;
  size_t height;
  size_t width;
  size_t down;
  size_t across;
  size_t count;
  size_t channels;
  size_t outputs;
};

/// In CPU cycles, at eight multiply-adds a cycle.
double productCycles(const Tiling& tiling) {
  return static_cast<double>(kernels::packedSize(tiling.channels, tiling.outputs)) / 8;
}

double winogradCycles(const Call& call, const Winograd& winograd) {
  constexpr double kTransformCyclesPerValue = 0.6;
  constexpr double kCyclesToLoadWeight = 0.45;
  const Tiling tiling(call, winograd);
  const auto tiles = static_cast<double>(tiling.count);
  return static_cast<double>(winograd.phases()) * productCycles(tiling) * (tiles + 8 * kCyclesToLoadWeight) +
         tiles * static_cast<double>(tiling.valuesOfTile(winograd)) * kTransformCyclesPerValue;
}

class WinogradConv {
 public:
  WinogradConv(Lowering& lowering, const Winograd& winograd)
      : winograd_(winograd),
        tiling_(lowering.call, winograd),
        table_(lowering, ops::convWindow(lowering.call), Tiling::reach(tiling_.down, winograd),
               Tiling::reach(tiling_.across, winograd)),
        weights_(packedWeightOf(lowering)->winogradForm(winograd, tiling_.channels, tiling_.outputs)),
        direct_{Patches(lowering.input(0), ops::convWindow(lowering.call), tiling_.channels), 1, tiling_.outputs,
                packedWeightOf(lowering)->data()},
        epilogue_(lowering, true),
        tiles_(splitTiles(lowering)),
        // A last part narrower than a vector would have nothing before it to overlap.
        columns_(tiling_.outputs, tiling_.outputs % 4 == 0 ? ceilDivide(lowering.threads(), tiles_.count()) : 1,
                 kPanelWidth),
        inputPitch_(roundUp<size_t>(tiling_.channels, 4) * winograd.phasesOf(0)),
        productPitch_(roundUp<size_t>(columns_.maxLength(), 4)),
        inputStride_(tiles_.maxLength() * inputPitch_ + kPointGap),
        productStride_(tiles_.maxLength() * productPitch_ + kPointGap) {}

  size_t tasks() const { return tiles_.count() * columns_.count(); }

  size_t scratchFloats() const {
    return toSize(static_cast<int64_t>(winograd_.points()) * static_cast<int64_t>(inputStride_ + productStride_)) +
           std::max(epilogue_.scratchFloats(), direct_.scratchFloats(tiling_.tile));
  }

  void operator()(size_t task, float* scratch) const {
    const size_t first = tiles_.first(task % tiles_.count());
    const size_t count = tiles_.length(task % tiles_.count());
    const size_t column = columns_.first(task / tiles_.count());
    const size_t columns = columns_.length(task / tiles_.count());
    float* inputs = scratch;
    float* products = inputs + winograd_.points() * inputStride_;
    float* rest = products + winograd_.points() * productStride_;

    for (size_t i = 0; i < count; ++i) {
      const auto [image, y, x] = corner(first + i);
      winograd_.transformInput({table_.at(image, y * winograd_.stride, x * winograd_.stride), table_.width(),
                                tiling_.channels, inputs + i * inputPitch_, inputStride_});
    }
    const float* weights = weights_->as<float>();
    for (size_t point = 0; point < winograd_.points(); ++point) {
      const size_t depth = winograd_.phasesOf(point) * tiling_.channels;
      kernels::gemm({.a = inputs + point * inputStride_,
                     .aStride = inputPitch_,
                     .panels = weights + column * depth,
                     .c = products + point * productStride_,
                     .cStride = productPitch_,
                     .rows = count,
                     .depth = depth,
                     .columns = roundUp<size_t>(columns, 4),
                     .finish = {}});
      weights += roundUp(tiling_.outputs, kPanelWidth) * depth;
    }
    for (size_t i = 0; i < count;) {
      const size_t run = std::min(count - i, tiling_.across - (first + i) % tiling_.across);
      writeTiles(first + i, run, products + i * productPitch_, column, columns, rest);
      i += run;
    }
  }

 private:
  Blocks splitTiles(const Lowering& lowering) const {
    const size_t fit = kBlockFloats / tiling_.valuesOfTile(winograd_);
    const size_t blocks = ceilDivide(tiling_.count, std::clamp(fit, kFewestTiles, kMostTiles));
    return {tiling_.count, blocks > 1 ? roundUp(blocks, std::min(blocks, lowering.threads())) : 1, 6};
  }

  /// The image, row and column of a tile's first output.
  std::array<size_t, 3> corner(size_t tile) const {
    const size_t row = tile / tiling_.across;
    return {row / tiling_.down, row % tiling_.down * tiling_.tile, tile % tiling_.across * tiling_.tile};
  }

  /// The transforms would spread a NaN or an infinity over the whole tile. Each of its inputs has a part in the
  /// product of a corner point, for every output.
  bool readsFiniteInputs(const float* products) const {
    const size_t last = (winograd_.points() - 1) * productStride_;
    const size_t across = winograd_.tile + 2 - winograd_.stride;
    return std::isfinite(products[0] + products[across * productStride_] + products[last - across * productStride_] +
                         products[last]);
  }

  /// For tiles that lie side by side.
  void writeTiles(size_t first, size_t count, const float* products, size_t column, size_t columns,
                  float* scratch) const {
    const auto [image, y, x] = corner(first);
    const size_t pixel = (image * tiling_.height + y) * tiling_.width + x;
    const size_t rows = std::min(tiling_.tile, tiling_.height - y);
    const size_t width = std::min(count * tiling_.tile, tiling_.width - x);
    for (size_t offset = 0; offset < width; offset += tiling_.tile, products += productPitch_) {
      if (!readsFiniteInputs(products)) {
        for (size_t at = pixel + offset; at < pixel + rows * tiling_.width; at += tiling_.width) {
          direct_.run(at, std::min(tiling_.tile, width - offset), column, columns,
                      {epilogue_.output.at(at), epilogue_.output.pitch}, epilogue_.finish.at(at, 0), scratch);
        }
        continue;
      }
      winograd_.transformOutput({.points = products,
                                 .pointStride = productStride_,
                                 .channels = columns,
                                 .output = epilogue_.output.at(pixel + offset, column),
                                 .outputStride = epilogue_.output.pitch,
                                 .width = tiling_.width,
                                 .rows = rows,
                                 .columns = width - offset,
                                 .finish = epilogue_.finish.at(pixel + offset, column)});
    }
    for (size_t row = 0; row < rows; ++row)
      epilogue_.complete(pixel + row * tiling_.width, column, width, columns, scratch);
  }

  const Winograd& winograd_;
  Tiling tiling_;
  PixelTable table_;
  std::shared_ptr<const Buffer> weights_;
  PatchProduct direct_;
  Epilogue epilogue_;
  Blocks tiles_;
  Blocks columns_;
  size_t inputPitch_;
  size_t productPitch_;
  size_t inputStride_;
  size_t productStride_;
};

}  // namespace

const Winograd* chooseWinograd(const Call& call) {
  const Dims& strides = call.dims("strides");
  if (call.shape(1).slice(1, 3) != Dims{3, 3} || strides[0] != strides[1] || call.dims("dilations") != Dims{1, 1} ||
      call.integer("groups") != 1 || call.shape(1)[0] < 4) {
    return nullptr;
  }
  // The gain must pay for the larger weights.
  constexpr double kRequiredShare = 0.85;
  const Tiling tiling(call, kernels::kWinograd2);
  const size_t pixels = call.output().count() / tiling.outputs;
  double lowest = static_cast<double>(pixels) * 9 * (productCycles(tiling) + static_cast<double>(tiling.channels) / 3);
  const Winograd* best = nullptr;
  for (const Winograd* winograd : {&kernels::kWinograd2, &kernels::kWinograd4, &kernels::kStridedWinograd}) {
    if (std::cmp_not_equal(winograd->stride, strides[0]) || (winograd->stride != 1 && tiling.channels % 4 != 0))
      continue;
    const double cycles = winogradCycles(call, *winograd);
    if (cycles < lowest * kRequiredShare) {
      best = winograd;
      lowest = cycles;
    }
  }
  return best;
}

void lowerWinograd(Lowering& lowering, const Winograd& winograd) {
  WinogradConv conv(lowering, winograd);
  const size_t tasks = conv.tasks();
  const size_t scratchFloats = conv.scratchFloats();
  const char* name = winograd.tile == 4 ? "conv.winograd4" : "conv.winograd2";
  lowering.addStep(winograd.stride == 1 ? name : "conv.winograd.strided", tasks, scratchFloats, std::move(conv));
}

}  // namespace ocellus::cpu
