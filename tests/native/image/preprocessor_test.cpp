// Compares with the published formulas, in doubles. The sanitizers watch the SIMD loops' edges.
#include "image/preprocessor.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include "base/error.h"

namespace ocellus::image {
namespace {

using Grid = std::vector<std::vector<double>>;

Buffer noise(size_t bytes, std::mt19937& random) {
  Buffer buffer(bytes);
  for (size_t i = 0; i < bytes; ++i) buffer.data()[i] = static_cast<uint8_t>(random());
  return buffer;
}

/// The vector has no slack, so that a stray write is caught.
template <class Element = uint8_t>
std::vector<Element> run(const Picture& picture, const Buffer& pixels, const Options& options) {
  Preprocessor preprocessor(picture, options);
  std::vector<Element> tensor(preprocessor.tensorBytes() / sizeof(Element));
  preprocessor.run(pixels.data(), tensor.data());
  return tensor;
}

double toLevel(double value) { return std::clamp(std::floor(value + 0.5), 0.0, 255.0); }

double keysCubic(double x, double a) {
  if (x < 1) return (a + 2) * x * x * x - (a + 3) * x * x + 1;
  return x < 2 ? a * x * x * x - 5 * a * x * x + 8 * a * x - 4 * a : 0;
}

Grid transposed(const Grid& grid) {
  Grid result(grid[0].size());
  for (const auto& row : grid) {
    for (size_t x = 0; x < row.size(); ++x) result[x].push_back(row[x]);
  }
  return result;
}

Grid resizeRows(const Grid& grid, int width, Sampling sampling) {
  const int source = static_cast<int>(grid[0].size());
  const double step = static_cast<double>(source) / width;
  const double stretch = sampling.antialias ? std::max(step, 1.0) : 1;
  const int beyond = sampling.antialias ? 0 : 2;
  Grid result(grid.size(), std::vector<double>(width));
  for (size_t y = 0; y < grid.size(); ++y) {
    for (int x = 0; x < width; ++x) {
      double sum = 0, total = 0;
      for (int i = -beyond; i < source + beyond; ++i) {
        const double distance = std::abs(i + 0.5 - (x + 0.5) * step) / stretch;
        const double weight = sampling.filter == Filter::Bilinear
                                  ? std::max(1 - distance, 0.0)
                                  : keysCubic(distance, sampling.antialias ? -0.5 : -0.75);
        if (weight == 0) continue;
        sum += weight * grid[y][std::clamp(i, 0, source - 1)];
        total += weight;
      }
      result[y][x] = sampling.antialias ? toLevel(sum / total) : sum / total;
    }
  }
  return result;
}

Grid resize(const Grid& grid, Size from, Size to, Sampling sampling) {
  const auto vertically = [&](const Grid& g) { return transposed(resizeRows(transposed(g), to.height, sampling)); };
  if (from.height - to.height > std::max(2 * (from.width - to.width), 0)) {
    return resizeRows(vertically(grid), to.width, sampling);
  }
  return vertically(resizeRows(grid, to.width, sampling));
}

TEST(ImagePreprocessor, FiltersFollowTheirFormulas) {
  std::mt19937 random(1);
  const std::pair<Size, Size> kCases[] = {{{64, 48}, {4, 3}},  {{9, 7}, {36, 28}},  {{23, 17}, {14, 19}},
                                          {{13, 61}, {10, 9}}, {{1, 1}, {5, 3}},    {{7, 5}, {1, 1}},
                                          {{16, 9}, {16, 4}},  {{30, 12}, {10, 12}}};
  for (const auto& [from, to] : kCases) {
    const Picture picture(PixelFormat::Rgb, from);
    const Buffer pixels = noise(picture.byteCount, random);
    for (const Sampling sampling : {Sampling{Filter::Bilinear, false}, Sampling{Filter::Bilinear, true},
                                    Sampling{Filter::Bicubic, false}, Sampling{Filter::Bicubic, true}}) {
      const auto tensor = run(picture, pixels, {{to.width, to.height}, sampling, {.dtype = DType::Uint8}});
      const uint8_t* actual = tensor.data();
      for (int channel = 0; channel < 3; ++channel) {
        Grid grid(from.height);
        for (int i = 0; i < from.width * from.height; ++i)
          grid[i / from.width].push_back(pixels.data()[3 * i + channel]);
        for (const auto& row : resize(grid, from, to, sampling)) {
          for (const double expected : row) {
            ASSERT_NEAR(*actual++, toLevel(expected), 1)
                << from.width << " by " << from.height << ", filter " << int(sampling.filter) << ", antialias "
                << sampling.antialias;
          }
        }
      }
    }
  }
}

/// Any source with any options, at sizes that end in every part of a vector.
struct RandomJob {
  explicit RandomJob(std::mt19937& random) {
    const auto below = [&](int limit) { return static_cast<int32_t>(random() % limit); };
    const Size size{1 + below(70), 1 + below(40)};
    picture = Picture(static_cast<PixelFormat>(below(10)), size, below(2) ? 0 : 1100 + below(9));
    constexpr PixelFormat kFormats[] = {PixelFormat::Rgb, PixelFormat::Bgra, PixelFormat::Gray};
    options = {{1 + below(20), 1 + below(20), 0, 0, static_cast<Fit>(below(3)), static_cast<Align>(below(2))},
               {static_cast<Filter>(below(3)), below(2) == 1},
               {kFormats[below(3)], static_cast<Layout>(below(2)), below(2) ? DType::Float32 : DType::Int8}};
    pixels = noise(picture.byteCount, random);
  }

  Picture picture{PixelFormat::Gray, {1, 1}};
  Options options;
  Buffer pixels;
};

TEST(ImagePreprocessor, DependsOnlyOnTheNeededRanges) {
  std::mt19937 random(2);
  for (int i = 0; i < 300; ++i) {
    const RandomJob job(random);
    const Buffer partial = noise(job.picture.byteCount, random);
    Preprocessor(job.picture, job.options).forEachNeededRange([&](size_t begin, size_t end) {
      std::memcpy(partial.data() + begin, job.pixels.data() + begin, end - begin);
    });
    ASSERT_EQ(run(job.picture, partial, job.options), run(job.picture, job.pixels, job.options)) << "job " << i;
  }
}

TEST(ImagePreprocessor, ResizesYuvAsItResizesItsConversion) {
  std::mt19937 random(3);
  for (int i = 0; i < 300; ++i) {
    const RandomJob job(random);
    if (!isYuv(job.picture.format)) continue;
    const Picture converted(PixelFormat::Rgb, job.picture.size);
    const auto rgb = run(job.picture, job.pixels, {.encoding = {PixelFormat::Rgb, Layout::Nhwc, DType::Uint8}});
    const Buffer pixels(rgb.size());
    std::memcpy(pixels.data(), rgb.data(), rgb.size());
    ASSERT_EQ(run(job.picture, job.pixels, job.options), run(converted, pixels, job.options)) << "job " << i;
  }
}

TEST(ImagePreprocessor, CanBeRunAgain) {
  std::mt19937 random(4);
  const Picture picture(PixelFormat::Gray, {5, 2});
  const Options options{{9, 7}, {}, {.dtype = DType::Uint8}};
  Preprocessor preprocessor(picture, options);
  std::vector<uint8_t> tensor(preprocessor.tensorBytes());
  for (int frame = 0; frame < 2; ++frame) {
    const Buffer pixels = noise(picture.byteCount, random);
    preprocessor.run(pixels.data(), tensor.data());
    EXPECT_EQ(tensor, run(picture, pixels, options));
  }
}

TEST(ImagePreprocessor, SkipsRowsWhenShrinking) {
  const Picture picture(PixelFormat::Rgba, {1000, 1000});
  size_t needed = 0;
  Preprocessor(picture, {{100, 100}}).forEachNeededRange([&](size_t begin, size_t end) { needed += end - begin; });
  EXPECT_EQ(needed, picture.byteCount / 5);
}

TEST(ImagePreprocessor, RefusesSizesThatWouldWrap) {
  EXPECT_THROW(checkedSize(65536, 65536, "the image"), Error);
  EXPECT_THROW(Picture(PixelFormat::Gray, {4, 5}, int64_t{1} << 30), Error);
  EXPECT_THROW(Picture(PixelFormat::I420, {4, 5}, INT64_MAX), Error);
  EXPECT_THROW(place({4, 5}, {.width = INT64_MAX}), Error);
  EXPECT_THROW(TensorWriter({16384, 16384}, {PixelFormat::Rgba}), Error);
}

}  // namespace
}  // namespace ocellus::image
