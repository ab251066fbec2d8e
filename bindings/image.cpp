// Image preprocessing. npm/image/native.ts has the types of what crosses here.
#include <emscripten/bind.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "base/arithmetic.h"
#include "base/error.h"
#include "guard.h"
#include "image/preprocessor.h"

namespace ocellus::bindings {
namespace {

using namespace image;
using Names = std::initializer_list<const char*>;

/// An absent name is the first.
size_t indexOfName(const val& name, Names names) {
  if (name.isUndefined()) return 0;
  const std::string given = name.as<std::string>();
  const auto found = std::find(names.begin(), names.end(), given);
  requireInput(found != names.end(), "'", given, "' is not a known name");
  return found - names.begin();
}

/// The names are in the order of the enumerators.
template <class Enum>
Enum enumFromJs(const val& name, Names names) {
  return static_cast<Enum>(indexOfName(name, names));
}

PixelFormat formatFromJs(const val& name) {
  return enumFromJs<PixelFormat>(name, {"RGBA", "BGRA", "RGBX", "BGRX", "RGB", "BGR", "GRAY", "NV12", "NV21", "I420"});
}

/// An absent size is 0.
int64_t sizeFromJs(const val& size) { return size.isUndefined() ? 0 : saturateToInteger(size.as<double>()); }

Picture pictureFromJs(const val& pixels) {
  const Picture picture(
      formatFromJs(pixels["format"]),
      checkedSize(sizeFromJs(pixels["width"]), sizeFromJs(pixels["height"]), "the image"), sizeFromJs(pixels["stride"]),
      {enumFromJs<YuvMatrix>(pixels["matrix"], {"bt601", "bt709", "bt2020"}), pixels["fullRange"].isTrue()});
  const int64_t given = sizeFromJs(pixels["data"]["length"]);
  requireInput(given >= picture.byteCount, "the image's data has ", given, " bytes, but ", picture.size.width, " by ",
               picture.size.height, " pixels of ", pixels["format"].as<std::string>(), " need ", picture.byteCount);
  return picture;
}

/// An absent list leaves the defaults.
template <class T>
void readChannels(const val& list, std::array<T, 4>& values) {
  if (list.isUndefined()) return;
  for (unsigned i = 0; i < std::min(lengthOf(list), values.size()); ++i)
    values[i] = static_cast<T>(list[i].as<double>());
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
  readChannels(options["scale"], result.encoding.scale);
  readChannels(options["mean"], result.encoding.mean);
  readChannels(options["std"], result.encoding.std);
  readChannels(options["pad"], result.encoding.pad);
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
  val prepare(const val& pixels, const val& options) {
    return guarded([&] {
      const Picture picture = pictureFromJs(pixels);
      preprocessor_.emplace(picture, optionsFromJs(options));
      // V8 copies into shared memory byte by byte unless both sides are aligned alike.
      misalignment_ = sizeFromJs(pixels["data"]["byteOffset"]) % sizeof(uint64_t);
      pixels_.reserve(picture.byteCount + misalignment_);
      ranges_.clear();
      preprocessor_->forEachNeededRange([&](size_t begin, size_t end) {
        ranges_.push_back(begin);
        ranges_.push_back(end);
      });

      val plan = val::object();
      plan.set("pixels", addressOf(pixels_.data() + misalignment_));
      plan.set("ranges", addressOf(ranges_.data()));
      plan.set("rangeCount", ranges_.size() / 2);
      plan.set("shape", toJsArray(preprocessor_->shape(), [](int32_t size) { return size; }));
      const Placement& placement = preprocessor_->placement();
      plan.set("matrices", toJsArray(std::array<Matrix, 1>{placement.matrix()}, matrixToJs));
      plan.set("tensorSize", sizeToJs({placement.x.tensor, placement.y.tensor}));
      plan.set("sourceSize", sizeToJs(picture.size));
      return plan;
    });
  }

  uint32_t write(uint32_t /*region*/, uint32_t address) {
    guard([&] {
      if (!address) {
        tensor_.reserve(preprocessor_->tensorBytes());
        address = addressOf(tensor_.data());
      }
      preprocessor_->run(pixels_.data() + misalignment_, reinterpret_cast<void*>(address));
    });
    return address;
  }

 private:
  std::optional<Preprocessor> preprocessor_;
  Buffer pixels_;
  size_t misalignment_ = 0;
  std::vector<size_t> ranges_;
  Buffer tensor_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(image) {
  emscripten::class_<ImageJob>("ImageJob")
      .constructor<>()
      .function("prepare", &ImageJob::prepare)
      .function("write", &ImageJob::write);
}

}  // namespace ocellus::bindings
