// What only sanitizers and poisoned memory can show. tests/node checks the values.
#include <cstring>

#include "image/image_process.h"
#include "image/preprocessor.h"
#include "support/tensors.h"

namespace ocellus::image {
namespace {

using test::Random;

Buffer noise(size_t bytes, Random& random) {
  Buffer buffer(static_cast<int64_t>(bytes));
  for (size_t i = 0; i < bytes; ++i) buffer.data()[i] = static_cast<uint8_t>(random.between(0, 255));
  return buffer;
}

/// Some have their horizon inside the result, and some map far beyond any integer.
Matrix randomMatrix(Random& random) {
  const auto upTo = [&](double limit) { return limit * static_cast<double>(random.between(-1000, 1000)) / 1000; };
  const double scale = random.pick({1.0, 1.0, 30.0, 1e30});
  const double tilt = random.pick({0.0, 0.001, 0.3});
  return {upTo(scale), upTo(scale), upTo(1500), upTo(scale), upTo(scale), upTo(20), upTo(tilt), upTo(tilt), 1};
}

TEST(ImageWarper, DependsOnlyOnTheNeededRanges) {
  Random random(1);
  for (int i = 0; i < 900; ++i) {
    const ProcessConfig config{.source = static_cast<ProcessFormat>(i % 15),
                               .destination = static_cast<ProcessFormat>(i / 15 % 15),
                               .filter = random.pick({Filter::Nearest, Filter::Bilinear, Filter::Bicubic}),
                               .border = random.pick({Border::Clamp, Border::Cut, Border::Repeat, Border::Blend}),
                               .transform = randomMatrix(random),
                               .dtype = random.pick({DType::Uint8, DType::Float32})};
    const Picture picture(storageOf(config.source), {random.pick({1, 2, 1201}), random.pick({1, 2, 15})});
    const ImageProcess process(picture, {random.pick({2, 6, 130}), 4}, config);
    const Buffer pixels = noise(picture.byteCount, random);
    const Buffer needed = noise(picture.byteCount, random);
    process.forEachNeededRange([&](size_t begin, size_t end) {
      ASSERT_LE(end, picture.byteCount);
      std::memcpy(needed.data() + begin, pixels.data() + begin, end - begin);
    });
    std::vector<uint8_t> fromAll(process.tensorBytes(), 1);
    std::vector<uint8_t> fromNeeded(process.tensorBytes(), 2);
    process.run(pixels.data(), fromAll.data());
    process.run(needed.data(), fromNeeded.data());
    ASSERT_EQ(fromAll, fromNeeded) << "case " << i;
  }
}

TEST(ImageWarper, ASmallRegionNeedsLittleOfAFrame) {
  const Picture picture(PixelFormat::Rgba, {1920, 1080});
  size_t needed = 0;
  const Preprocessor preprocessor(picture, {.regions = std::vector{cornersOf({900, 500}, 100, 100, 0)}});
  preprocessor.forEachNeededRange([&](size_t begin, size_t end) { needed += end - begin; });
  EXPECT_GE(needed, kRgbaBytes * 100 * 100);
  EXPECT_LE(needed, kRgbaBytes * 110 * 110);
}

TEST(ImageTensorWriter, QuantisesByRoundingAndSaturating) {
  constexpr int32_t kLevels = 255;
  for (const DType dtype : {DType::Uint8, DType::Int8}) {
    const double lowest = dtype == DType::Int8 ? -128 : 0;
    const Quantization steps{0.0031, lowest + 131};
    const TensorWriter writer({kLevels, 1},
                              {.format = PixelFormat::Gray, .dtype = dtype, .mean = {0.5}, .quantization = steps});
    const Buffer rgba(kLevels * kRgbaBytes);
    for (size_t i = 0; i < rgba.size(); ++i) rgba.data()[i] = static_cast<uint8_t>(i / kRgbaBytes);
    const Tensor tensor = Tensor::allocate(dtype, {kLevels});
    writer.write(tensor.data(), 0, 0, kLevels, rgba.data());
    for (int level = 0; level < kLevels; ++level) {
      const double exact = (level / 255.0 - 0.5) / steps.scale + steps.zeroPoint;
      EXPECT_NEAR(tensor.real(level), std::clamp(exact, lowest, lowest + 255), 0.5001);
    }
  }
}

}  // namespace
}  // namespace ocellus::image
