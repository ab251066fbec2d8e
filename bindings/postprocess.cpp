// Postprocessing. npm/postprocess/native.ts has the types, and checks the sizes beforehand.
#include <emscripten/bind.h>

#include <algorithm>

#include "guard.h"
#include "kernels/softmax.h"
#include "postprocess/mask.h"
#include "postprocess/suppression.h"
#include "postprocess/top_k.h"

namespace ocellus::bindings {
namespace {

template <class T>
T* at(uint32_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): addresses cross as numbers.
}

void softmax(uint32_t values, uint32_t outer, uint32_t length, uint32_t inner) {
  kernels::softmaxAlongAxis(at<float>(values), at<float>(values), outer, length, inner, inner);
}

void topK(uint32_t values, uint32_t rows, uint32_t length, uint32_t k, uint32_t bestPositions, uint32_t bestValues) {
  guard([&] {
    for (size_t row = 0; row < rows; ++row) {
      const std::span line(at<float>(values) + row * length, length);
      const std::vector<uint32_t> best = postprocess::topK(line, k);
      std::ranges::copy(best, at<uint32_t>(bestPositions) + row * k);
      std::ranges::transform(best, at<float>(bestValues) + row * k, [&](uint32_t i) { return line[i]; });
    }
  });
}

val suppress(const val& job) {
  return guarded([&] {
    const auto number = [&](const char* name) { return job[name].as<unsigned>(); };
    const auto real = [&](const char* name) { return static_cast<float>(job[name].as<double>()); };
    const std::vector<uint32_t> kept =
        postprocess::suppress({.boxes = at<float>(number("boxes")),
                               .format = static_cast<postprocess::BoxFormat>(number("format")),
                               .scores = {at<float>(number("scores")), number("count")},
                               .classes = at<float>(number("classes")),
                               .scoreThreshold = real("scoreThreshold"),
                               .iouThreshold = real("iouThreshold"),
                               .maxBoxes = number("maxBoxes")});
    return toJsArray(kept, [](uint32_t position) { return position; });
  });
}

void mapMask(const val& job) {
  guard([&] {
    const auto number = [&](const char* name) { return job[name].as<unsigned>(); };
    postprocess::MaskMapping mapping{.mask = at<float>(number("mask")),
                                     .step = number("step"),
                                     .maskWidth = number("maskWidth"),
                                     .maskHeight = number("maskHeight"),
                                     .matrix = {},
                                     .width = number("width"),
                                     .height = number("height"),
                                     .output = at<void>(number("output")),
                                     .asBytes = job["asBytes"].isTrue()};
    for (unsigned i = 0; i < mapping.matrix.size(); ++i) mapping.matrix[i] = job["matrix"][i].as<double>();
    postprocess::mapMask(mapping);
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(postprocess) {
  emscripten::function("softmax", &softmax);
  emscripten::function("topK", &topK);
  emscripten::function("suppress", &suppress);
  emscripten::function("mapMask", &mapMask);
}

}  // namespace ocellus::bindings
