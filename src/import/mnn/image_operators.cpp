#include <algorithm>

#include "import/mnn/operator.h"
#include "ops/image_process.h"

namespace ocellus::mnn {
namespace {

using image::Border;
using image::Filter;
using image::ProcessFormat;

ProcessFormat formatOf(int32_t stored) {
  if (stored < 0 || stored > static_cast<int32_t>(ProcessFormat::HsvFull)) unsupported("the image format ", stored);
  return static_cast<ProcessFormat>(stored);
}

/// A short list leaves the defaults.
void readFloats(const flatbuffers::Vector<float>* stored, std::span<double> values) {
  require(countOf(stored) <= values.size(), "a list has ", countOf(stored), " numbers, and may have ", values.size());
  for (uint32_t i = 0; i < countOf(stored); ++i) values[i] = stored->Get(i);
}

image::ProcessConfig configOf(const wire::ImageProcess& stored) {
  static constexpr std::array kFilters{Filter::Nearest, Filter::Bilinear, Filter::Bicubic};
  static constexpr std::array kBorders{Border::Clamp, Border::Cut, Border::Repeat};
  if (stored.filter() >= kFilters.size()) unsupported("the filterType ", int{stored.filter()});
  if (stored.wrap() >= kBorders.size()) unsupported("the wrap ", int{stored.wrap()});
  image::ProcessConfig config{.source = formatOf(stored.source_format()),
                              .destination = formatOf(stored.dest_format()),
                              .filter = kFilters[stored.filter()],
                              .border = kBorders[stored.wrap()],
                              .padding = stored.padding(),
                              .dtype = dtypeOf(stored.output_type())};
  if (config.dtype != DType::Float32 && config.dtype != DType::Uint8)
    unsupported("an outputType other than float and uint8");
  readFloats(stored.mean(), config.mean);
  readFloats(stored.normal(), config.normal);
  readFloats(stored.transform(), config.transform);
  return config;
}

ValueId imageProcess(Op& op) {
  const wire::ImageProcess& stored = orDefaults(op.wire.parameters_as_ImageProcess());
  const bool channelsFirst = op.layoutOf(0) != Layout::NHWC;
  if (stored.draw()) {
    // The painting shows in the input, for the operators that follow. The result is a dummy.
    op.replaceInput(0, ops::drawOnCopy(op.b, op.input(0), op.input(1), op.input(2), channelsFirst));
    return op.b.constant(Tensor::zeros(DType::Float32, {1}));
  }
  const Dims shape = dimsOf(stored.shape());
  require(shape.size() == 4, "the shape must be [N, C, H, W]");
  return ops::imageProcess(op.b, op.input(0), configOf(stored), {shape[2], shape[3], shape[1]}, channelsFirst);
}

constexpr auto kOperators = std::to_array<Translation<wire::OpType, Op>>({{wire::OpType::ImageProcess, imageProcess}});

}  // namespace

Table imageOperators() { return kOperators; }

}  // namespace ocellus::mnn
