// The ImageProcess class. npm/image/native.ts has the types of what crosses here.
#include "image/image_process.h"

#include <emscripten/bind.h>

#include <memory>

#include "base/error.h"
#include "image_glue.h"

namespace ocellus::bindings {
namespace {

using namespace image;

ProcessFormat formatFromJs(const val& name) {
  return enumFromJs<ProcessFormat>(name, {"RGBA", "RGB", "BGR", "GRAY", "BGRA", "YCrCb", "YUV", "HSV", "XYZ", "BGR555",
                                          "BGR565", "YUV_NV21", "YUV_NV12", "YUV_I420", "HSV_FULL"});
}

ProcessConfig configFromJs(const val& settings) {
  ProcessConfig config{
      .source = formatFromJs(settings["sourceFormat"]),
      .destination = formatFromJs(settings["destFormat"]),
      .filter = enumFromJs<Filter>(settings["filterType"], {"BILINEAR", "NEAREST", "BICUBIC"}),
      .border = enumFromJs<Border>(settings["wrap"], {"CLAMP_TO_EDGE", "ZERO", "REPEAT"}),
      .padding = static_cast<uint8_t>(sizeFromJs(settings["paddingValue"])),
      .dtype = indexOfName(settings["outputType"], {"float32", "uint8"}) == 0 ? DType::Float32 : DType::Uint8};
  readNumbers(settings["mean"], config.mean);
  readNumbers(settings["normal"], config.normal);
  readNumbers(settings["transform"], config.transform);
  return config;
}

/// Serves one call: `prepare` and then `convert`, or `prepareDrawing` and then `draw`.
class BoundImageProcess {
 public:
  val prepare(const val& image, const val& settings, const val& destination) {
    return guarded([&] {
      const ProcessConfig config = configFromJs(settings);
      const Picture picture = pictureFromJs(image, storageOf(config.source));
      const Size size = sizeOf(destination, "the tensor");
      process_ = std::make_unique<ImageProcess>(picture, size, config);
      const ImageProcess& process = *process_;
      tensor_.reserve(process.tensorBytes());
      val plan = pixels_.reserve(picture, image, [&](RangeVisitor visit) { process.forEachNeededRange(visit); });
      plan.set("shape", toJsArray(tensorShapeOf(config.destination, size), [](int32_t side) { return side; }));
      return plan;
    });
  }

  uint32_t convert() {
    process_->run(pixels_.data(), tensor_.data());
    return addressOf(tensor_.data());
  }

  val prepareDrawing(const val& image, const val& spans, const val& color) {
    return guarded([&] {
      canvas_ = std::make_unique<Picture>(pictureFromJs(image, storageOf(formatFromJs(image["format"]))));
      const Picture& canvas = *canvas_;
      requireInput(!isYuv(canvas.format), "draw needs a packed format, and 4:2:0 has planes");
      color_.resize(packingOf(canvas.format).bytes);
      requireInput(lengthOf(color) == color_.size(), "the colour has ", lengthOf(color), " bytes, but a pixel has ",
                   color_.size());
      readNumbers(color, color_);
      spans_.resize(lengthOf(spans));
      readNumbers(spans, spans_);
      Interval rows{canvas.size.height, 0};
      for (size_t i = 0; i < spans_.size(); i += 3)
        rows = {std::min(rows.begin, spans_[i]), std::max(rows.end, std::min(spans_[i], canvas.size.height) + 1)};
      const auto columnsOf = [&](int32_t y) { return Interval{0, rows.contains(y) ? canvas.size.width : 0}; };
      return pixels_.reserve(canvas, image, [&](RangeVisitor visit) { canvas.forEachRange(columnsOf, visit); });
    });
  }

  void draw() { drawSpans(pixels_.data(), canvas_->size, canvas_->planes[0].stride, spans_, color_); }

 private:
  StagedPixels pixels_;
  std::unique_ptr<ImageProcess> process_;
  Buffer tensor_;
  std::unique_ptr<Picture> canvas_;
  std::vector<int32_t> spans_;
  std::vector<uint8_t> color_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(imageProcess) {
  emscripten::class_<BoundImageProcess>("ImageProcess")
      .constructor<>()
      .function("prepare", &BoundImageProcess::prepare)
      .function("convert", &BoundImageProcess::convert)
      .function("prepareDrawing", &BoundImageProcess::prepareDrawing)
      .function("draw", &BoundImageProcess::draw);
}

}  // namespace ocellus::bindings
