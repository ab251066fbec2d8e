// Image preprocessing. npm/image/native.ts has the types of what crosses here.
#include <emscripten/bind.h>

#include <memory>
#include <vector>

#include "backend/webgpu/picture_shader.h"
#include "image/preprocessor.h"
#include "image_glue.h"

namespace ocellus::bindings {
namespace {

using namespace image;

PixelFormat formatFromJs(const val& name) {
  return enumFromJs<PixelFormat>(name, {"RGBA", "BGRA", "RGBX", "BGRX", "RGB", "BGR", "GRAY", "NV12", "NV21", "I420"});
}

Orientation orientationFromJs(const val& degrees, const val& mirrored) {
  return {static_cast<int>(sizeFromJs(degrees) / 90 & 3), mirrored.isTrue()};
}

/// Eight numbers are corners. Five are a rectangle: x, y, width, height and angle.
Quadrilateral regionFromJs(const val& list) {
  std::array<double, 8> n{};
  readNumbers(list, n);
  if (lengthOf(list) < n.size()) return cornersOf({n[0], n[1]}, n[2], n[3], n[4]);
  return {{{n[0], n[1]}, {n[2], n[3]}, {n[4], n[5]}, {n[6], n[7]}}};
}

void readGeometry(const val& pixels, const val& options, Options& result) {
  result.shown = orientationFromJs(pixels["rotation"], pixels["flip"]);
  if (const val shown = pixels["shownSize"]; !shown.isUndefined()) result.shownSize = sizeOf(shown, "the image");
  result.orientation = orientationFromJs(options["rotate"], options["mirror"]);
  if (const val matrix = options["matrix"]; !matrix.isUndefined()) readNumbers(matrix, result.matrix.emplace());
  if (const val regions = options["regions"]; !regions.isUndefined()) {
    std::vector<Quadrilateral>& corners = result.regions.emplace(lengthOf(regions));
    for (unsigned i = 0; i < corners.size(); ++i) corners[i] = regionFromJs(regions[i]);
  }
}

Options optionsFromJs(const val& options) {
  constexpr DType kTypes[] = {DType::Float32, DType::Uint8, DType::Int8};
  Options result{
      {sizeFromJs(options["width"]), sizeFromJs(options["height"]), sizeFromJs(options["maxSide"]),
       sizeFromJs(options["multipleOf"]), enumFromJs<Fit>(options["fit"], {"stretch", "contain", "cover"}),
       enumFromJs<Align>(options["align"], {"center", "start"})},
      {enumFromJs<Filter>(options["filter"], {"bilinear", "nearest", "bicubic"}), options["antialias"].isTrue()},
      {formatFromJs(options["format"]), enumFromJs<Layout>(options["layout"], {"NCHW", "NHWC"}),
       kTypes[indexOfName(options["dtype"], {"float32", "uint8", "int8"})]}};
  readNumbers(options["scale"], result.encoding.scale);
  readNumbers(options["mean"], result.encoding.mean);
  readNumbers(options["std"], result.encoding.std);
  readNumbers(options["pad"], result.encoding.pad);
  if (const val steps = options["quantization"]; !steps.isUndefined())
    result.encoding.quantization = {steps["scale"].as<double>(), steps["zeroPoint"].as<double>()};
  return result;
}

val sizeToJs(Size size) {
  val result = val::object();
  result.set("width", size.width);
  result.set("height", size.height);
  return result;
}

val matrixToJs(const Matrix& matrix) {
  return toJsArray(matrix, [](double x) { return x; });
}

class ImageJob {
 public:
  /// Pixels without data are those of a texture, which only a shader can read.
  val prepare(const val& pixels, const val& options) {
    return guarded([&] {
      const ColorSpace space{enumFromJs<YuvMatrix>(pixels["matrix"], {"bt601", "bt709", "bt2020"}),
                             pixels["fullRange"].isTrue()};
      isTexture_ = pixels["data"].isUndefined();
      const Picture picture = isTexture_ ? Picture(PixelFormat::Rgba, sizeOf(pixels, "the image"))
                                         : pictureFromJs(pixels, formatFromJs(pixels["format"]), space);
      Options settings = optionsFromJs(options);
      readGeometry(pixels, options, settings);
      tensor_ = {};
      preprocessor_ = std::make_unique<Preprocessor>(picture, settings);
      const Preprocessor& preprocessor = *preprocessor_;

      val plan = isTexture_ ? val::object() : pixels_.reserve(picture, pixels, [&](RangeVisitor visit) {
        preprocessor.forEachNeededRange(visit);
      });
      plan.set("shape", toJsArray(preprocessor.shape(), [](int32_t size) { return size; }));
      plan.set("matrices", toJsArray(preprocessor.matrices(), matrixToJs));
      plan.set("tensorSize", sizeToJs(preprocessor.tensorSize()));
      plan.set("sourceSize", sizeToJs(preprocessor.sourceSize()));
      return plan;
    });
  }

  uint32_t write(uint32_t region, uint32_t address) {
    guard([&] {
      const bool holdsEarlierRun = !address && tensor_.data();
      if (!address) {
        tensor_.reserve(preprocessor_->tensorBytes());
        address = addressOf(tensor_.data());
      }
      // NOLINTNEXTLINE(performance-no-int-to-ptr): addresses cross from JavaScript as numbers.
      preprocessor_->run(pixels_.data(), reinterpret_cast<void*>(address), region, holdsEarlierRun);
    });
    return address;
  }

  val shader() {
    return guarded([&] {
      shader_ = webgpu::shaderFor(*preprocessor_, isTexture_);
      if (!shader_) return val::undefined();
      val result = val::object();
      result.set("code", toJs(shader_->code));
      result.set("table", addressOf(shader_->table.data()));
      result.set("tableBytes", shader_->table.size() * sizeof(int32_t));
      result.set("grid", toJsArray(shader_->grid, [](uint32_t size) { return size; }));
      return result;
    });
  }

 private:
  std::unique_ptr<Preprocessor> preprocessor_;
  bool isTexture_ = false;
  std::optional<webgpu::PictureShader> shader_;
  StagedPixels pixels_;
  Buffer tensor_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(image) {
  emscripten::class_<ImageJob>("ImageJob")
      .constructor<>()
      .function("prepare", &ImageJob::prepare)
      .function("shader", &ImageJob::shader)
      .function("write", &ImageJob::write);
}

}  // namespace ocellus::bindings
