// The image engine, with the bytes read as a picture's form and a job's options.
#include <cmath>
#include <cstring>

#include "backend/webgpu/picture_shader.h"
#include "image/image_process.h"
#include "refusal.h"

namespace ocellus::fuzz {
namespace {

using namespace image;

class Choices {
 public:
  Choices(const uint8_t* data, size_t size) : bytes_(data, size) {}

  bool flag() { return upTo(1) == 1; }
  /// Takes one byte, while there are any.
  int upTo(int last) { return next_ < bytes_.size() ? bytes_[next_++] % (last + 1) : 0; }
  template <class Enum>
  Enum upTo(Enum last) {
    return static_cast<Enum>(upTo(static_cast<int>(last)));
  }
  int64_t side() { return upTo(31) == 31 ? int64_t{upTo(255) - 1} << upTo(52) : upTo(70); }
  Size size() {
    const int64_t width = side();
    return checkedSize(width, side(), "a picture");
  }
  /// Of the order of `unit`, or at times any finite number.
  double number(double unit) {
    const double value = (upTo(254) - 127) * unit / 64;
    return upTo(15) == 15 ? std::ldexp(value, 8 * upTo(250) - 1000) : value;
  }
  std::array<double, 4> channels() { return {number(1), number(1), number(1), number(1)}; }
  Orientation orientation() { return {upTo(3), flag()}; }
  Matrix matrix() {
    const double slant = flag() ? 0.02 : 0;
    return {number(2), number(2), number(40), number(2), number(2), number(40), number(slant), number(slant), 1};
  }
  Quadrilateral region() {
    if (flag())
      return {{{number(9), number(9)}, {number(60), number(9)}, {number(60), number(60)}, {number(9), number(60)}}};
    const std::array<double, 5> n{number(40), number(40), number(40), number(40), number(180)};
    return cornersOf({n[0], n[1]}, n[2], n[3], n[4]);
  }
  Picture picture(PixelFormat format) {
    return {format, size(), flag() ? 4 * side() : 0, {upTo(YuvMatrix::Bt2020), flag()}};
  }

 private:
  Bytes bytes_;
  size_t next_ = 0;
};

/// Runs the job twice, with different bytes outside the ranges that it says it needs. The tensors must not differ.
template <class Job, class Run>
void runOn(const Picture& picture, Job& job, Run run) {
  const Buffer pixels(static_cast<int64_t>(picture.byteCount));
  std::array<std::vector<uint8_t>, 2> tensors;
  for (const int unneeded : {0, 1}) {
    std::memset(pixels.data(), 255 * unneeded, pixels.size());
    job.forEachNeededRange([&](size_t begin, size_t end) {
      if (end > pixels.size()) std::abort();
      for (size_t i = begin; i < end; ++i) pixels.data()[i] = static_cast<uint8_t>(i * 89);
    });
    tensors[unneeded].resize(job.tensorBytes());
    run(pixels.data(), tensors[unneeded].data());
  }
  if (tensors[0] != tensors[1]) std::abort();
}

void tryPreprocessor(Choices& choose) {
  constexpr DType kTypes[] = {DType::Float32, DType::Uint8, DType::Int8};
  constexpr PixelFormat kFormats[] = {PixelFormat::Rgb, PixelFormat::Bgr, PixelFormat::Gray, PixelFormat::Rgba,
                                      PixelFormat::Bgra};
  const Picture picture = choose.picture(choose.upTo(PixelFormat::I420));
  Options options{
      {choose.side(), choose.side(), choose.side(), choose.side(), choose.upTo(Fit::Cover), choose.upTo(Align::Start)},
      {choose.upTo(Filter::Bicubic), choose.flag()},
      {kFormats[choose.upTo(4)], choose.upTo(Layout::Nhwc), kTypes[choose.upTo(2)]},
      choose.orientation()};
  options.shown = choose.orientation();
  if (choose.flag()) options.shownSize = choose.size();
  if (choose.flag()) options.matrix = choose.matrix();
  if (choose.flag()) options.regions = {choose.region(), choose.region()};
  if (choose.flag()) options.encoding.quantization = {choose.number(1), choose.number(100)};
  if (choose.flag()) options.encoding.std = choose.channels();
  Preprocessor job(picture, options);
  runOn(picture, job, [&](const uint8_t* pixels, void* tensor) { job.run(pixels, tensor, job.matrices().size() - 1); });
  webgpu::shaderFor(job, false);
}

void tryImageProcess(Choices& choose) {
  const ProcessConfig config{.source = choose.upTo(ProcessFormat::HsvFull),
                             .destination = choose.upTo(ProcessFormat::HsvFull),
                             .filter = choose.upTo(Filter::Bicubic),
                             .border = choose.upTo(Border::Repeat),
                             .normal = choose.channels(),
                             .transform = choose.matrix(),
                             .dtype = choose.flag() ? DType::Float32 : DType::Uint8};
  const Picture picture = choose.picture(storageOf(config.source));
  ImageProcess job(picture, choose.size(), config);
  runOn(picture, job, [&](const uint8_t* pixels, void* tensor) { job.run(pixels, tensor); });
}

void tryDrawing(Choices& choose) {
  const Picture picture = choose.picture(choose.upTo(PixelFormat::Gray));
  std::vector<uint8_t> pixels(picture.byteCount);
  std::array<int32_t, 6> spans{};
  for (int32_t& number : spans) number = static_cast<int32_t>(choose.side() - 3);
  drawSpans(pixels.data(), picture.size, picture.planes[0].stride, spans,
            std::vector<uint8_t>(packingOf(picture.format).bytes));
}

}  // namespace
}  // namespace ocellus::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ocellus::fuzz;
  constexpr std::array kJobs{tryPreprocessor, tryImageProcess, tryDrawing};
  Choices choose(data, size);
  mayRefuse([&] { kJobs[choose.upTo(2)](choose); });
  return 0;
}
