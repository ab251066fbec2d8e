#include "ops/suppression.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"

namespace ocellus::ops {
namespace {

enum Input : uint8_t { kBoxes, kScores, kIouThreshold, kScoreThreshold, kSigma, kInputCount };

void infer(Call& call) {
  requireFloat32(call, kInputCount);
  requireRank(call.input(kScores), 3, "the scores");
  const Shape& scores = call.shape(kScores);
  requireShape(call.input(kBoxes), {scores[0], scores[2], 4}, "the boxes");
  for (const Tensor* number : std::span(call.inputs).subspan(kIouThreshold)) {
    if (number != nullptr) agreedSize(elementCount(number->shape()), 1, "the sizes of a threshold and of a number");
  }
  require(call.integer("limit") >= 0, "the number of boxes to keep is negative");
  const int64_t room = elementCount({scores[0], scores[1], std::min(scores[2], call.integer("limit"))});
  call.outputs.emplace_back(DType::Int64, Shape{room, 3});
  call.outputs.emplace_back(DType::Float32, Shape{room});
  call.outputs.emplace_back(DType::Int64, Shape{1});
}

void evaluate(const Call& call) {
  const auto threshold = [&](Input input, const char* inclusive) {
    const float stated = call.inputs[input] ? *call.input(input).floats() : -INFINITY;
    return call.integer(inclusive) != 0 ? std::nextafter(stated, -INFINITY) : stated;
  };
  const AxisSplit split(call.shape(kScores), 1, 2);
  postprocess::Suppression job{
      .format = call.choice<postprocess::BoxFormat>("format"),
      .scoreThreshold = threshold(kScoreThreshold, "inclusive_score"),
      .iouThreshold = threshold(kIouThreshold, "inclusive_iou"),
      .maxBoxes = static_cast<size_t>(std::min(call.integer("limit"), call.shape(kScores)[2]))};
  const float sigma = call.inputs[kSigma] ? *call.input(kSigma).floats() : 0;
  requireInput(sigma >= 0, "the sigma of soft suppression is negative");

  for (const Tensor& output : call.outputs) std::memset(output.data(), 0, output.byteSize());
  size_t count = 0;
  std::vector<float> decayed;
  for (size_t i = 0; i < split.outer * split.size && job.maxBoxes != 0; ++i) {
    job.boxes = call.input(kBoxes).floats() + i / split.size * split.inner * 4;
    job.scores = {call.input(kScores).floats() + i * split.inner, split.inner};
    const std::vector<uint32_t> kept = sigma > 0 ? suppressSoftly(job, sigma, decayed) : postprocess::suppress(job);
    for (const uint32_t box : kept) {
      size_t entry = 3 * count;
      for (const size_t index : {i / split.size, i % split.size, size_t{box}}) {
        call.output().store(entry++, {.integer = static_cast<int64_t>(index)});
      }
      call.outputs[1].floats()[count++] = sigma > 0 ? decayed[box] : job.scores[box];
    }
  }
  call.outputs[2].store(0, {.integer = static_cast<int64_t>(count)});
}

}  // namespace

const Operator kSuppress{
    .signature =
        "suppress(Tensor boxes, Tensor scores, Tensor iou_threshold, Tensor? score_threshold, Tensor? sigma, *, "
        "int limit, BoxFormat format, bool inclusive_iou, bool inclusive_score) -> (Tensor, Tensor, Tensor)",
    .infer = infer,
    .evaluate = evaluate,
};

Selection suppress(Builder& b, ValueId boxes, ValueId scores, const SuppressionOptions& options) {
  const Values results = b.emitAll(
      kSuppress, {boxes, scores, options.iouThreshold, options.scoreThreshold, options.sigma},
      {options.limit, attribute(options.format), attribute(options.inclusiveIou), attribute(options.inclusiveScore)});
  return {results[0], results[1], results[2]};
}

}  // namespace ocellus::ops
