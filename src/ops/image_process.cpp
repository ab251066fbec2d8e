#include "ops/image_process.h"

#include "base/error.h"
#include "ops/checks.h"
#include "ops/state.h"

namespace ocellus::ops {
namespace {

using image::ProcessConfig;
using image::ProcessFormat;

/// The rows, columns and channels of the first input.
Dims sidesOf(const Call& call) {
  const Tensor& pictures = call.input(0);
  requireRank(pictures, 4, "the image");
  if (pictures.dtype() != DType::Uint8) unsupported("an image that is ", pictures, ", not uint8");
  const Shape& shape = pictures.shape();
  return call.integer("channels_first") != 0 ? Dims{shape[2], shape[3], shape[1]} : Dims{shape[1], shape[2], shape[3]};
}

/// The picture of a format that a tensor with these sides holds.
image::Size sizeOf(ProcessFormat format, const Dims& sides, const char* what) {
  const image::PixelFormat storage = image::storageOf(format);
  const int channels = image::packingOf(storage).bytes;
  require(sides[2] == channels, what, " has ", sides[2], " channels, but its format has ", channels);
  require(sides[0] > 0 && sides[1] > 0, what, " has no pixels");
  if (!image::isYuv(storage)) return image::checkedSize(sides[1], sides[0], what);
  require(sides[0] % 3 == 0 && sides[1] % 2 == 0, what, " is 4:2:0, and needs an even width and 3 rows for every 2");
  return image::checkedSize(sides[1], sides[0] / 3 * 2, what);
}

template <size_t kCount>
ValueId constantOf(Builder& b, const std::array<double, kCount>& values) {
  const Tensor tensor = Tensor::allocate(DType::Float64, {kCount});
  for (size_t i = 0; i < kCount; ++i) tensor.setReal(i, values[i]);
  return b.constant(tensor);
}

void readConstant(const Tensor& tensor, std::span<double> values) {
  require(tensor.hasData() && tensor.count() == values.size(), "a setting is not ", values.size(), " constants");
  for (size_t i = 0; i < values.size(); ++i) values[i] = tensor.real(i);
}

struct Conversion {
  ProcessConfig config;
  image::Size size;
};

Conversion conversionOf(const Call& call) {
  ProcessConfig config{.source = call.choice<ProcessFormat>("source"),
                       .destination = call.choice<ProcessFormat>("destination"),
                       .filter = call.choice<image::Filter>("filter"),
                       .border = call.choice<image::Border>("border"),
                       .padding = call.choice<uint8_t>("padding"),
                       .dtype = call.choice<DType>("dtype")};
  readConstant(call.input(1), config.mean);
  readConstant(call.input(2), config.normal);
  readConstant(call.input(3), config.transform);
  require(!image::isSingular(config.transform), "the transform is singular");
  Dims sides = call.dims("shape");
  const image::PixelFormat storage = image::storageOf(config.destination);
  config.fillsFourChannels = sides[2] == 4 && config.dtype == DType::Float32 && !image::isYuv(storage);
  if (config.fillsFourChannels) sides[2] = image::packingOf(storage).bytes;
  return {config, sizeOf(config.destination, sides, "the result")};
}

void inferImageProcess(Call& call) {
  const ProcessConfig config = conversionOf(call).config;
  if (const Dims given = sidesOf(call); isStatic(given)) sizeOf(config.source, given, "the image");
  const int64_t batch = call.shape(0)[0];
  const Dims& sides = call.dims("shape");
  call.outputs.emplace_back(config.dtype, call.integer("channels_first") != 0
                                              ? Shape{batch, sides[2], sides[0], sides[1]}
                                              : Shape{batch, sides[0], sides[1], sides[2]});
}

void evaluateImageProcess(const Call& call) {
  const auto [config, size] = conversionOf(call);
  const image::Picture picture(image::storageOf(config.source), sizeOf(config.source, sidesOf(call), "the image"));
  const image::ImageProcess process(picture, size, config);
  for (size_t i = 0; i < static_cast<size_t>(call.shape(0)[0]); ++i)
    process.run(call.input(0).data() + i * picture.byteCount, call.output().data() + i * process.tensorBytes());
}

void inferDraw(Call& call) {
  const int64_t channels = sidesOf(call)[2];
  const Tensor& spans = call.input(1);
  const Tensor& color = call.input(2);
  require(spans.dtype() == DType::Int32 && (!isStatic(spans.shape()) || spans.count() % 3 == 0), "the spans are ",
          spans, ", not three int32 each");
  require(color.dtype() == DType::Uint8 && (!isStatic(color.shape()) || std::cmp_less_equal(channels, color.count())),
          "the colour is ", color, ", not the bytes of a pixel");
}

void evaluateDraw(const Call& call) {
  if (call.input(0).count() == 0) return;
  const Dims sides = sidesOf(call);
  const Bytes color(call.input(2).data(), static_cast<size_t>(sides[2]));
  const image::Size size = image::checkedSize(sides[1], sides[0], "the image");
  image::drawSpans(call.input(0).data(), size, size.width * color.size(),
                   {reinterpret_cast<const int32_t*>(call.input(1).data()), call.input(1).count()}, color);
}

}  // namespace

const Operator kImageProcess{
    .signature =
        "image_process(Tensor image, Tensor mean, Tensor normal, Tensor transform, *, int source, int destination, "
        "int filter, int border, int padding, int dtype, int[] shape, bool channels_first) -> Tensor",
    .infer = inferImageProcess,
    .evaluate = evaluateImageProcess,
};

const Operator kDraw{
    .signature = "draw(Tensor(a!) image, Tensor spans, Tensor color, *, bool channels_first) -> ()",
    .infer = inferDraw,
    .evaluate = evaluateDraw,
};

ValueId imageProcess(Builder& b, ValueId pictures, const ProcessConfig& config, const Dims& shape, bool channelsFirst) {
  return b.emit(
      kImageProcess,
      {pictures, constantOf(b, config.mean), constantOf(b, config.normal), constantOf(b, config.transform)},
      {attribute(config.source), attribute(config.destination), attribute(config.filter), attribute(config.border),
       attribute(config.padding), attribute(config.dtype), shape, attribute(channelsFirst)});
}

ValueId drawOnCopy(Builder& b, ValueId pictures, ValueId spans, ValueId color, bool channelsFirst) {
  const ValueId canvas = b.emitAll(kCopy, {pictures}, {}, /*mayFold=*/false)[0];
  b.emitAll(kDraw, {canvas, spans, color}, {attribute(channelsFirst)});
  return canvas;
}

}  // namespace ocellus::ops
