#include "ops/grid_sample.h"

#include "backend/cpu/lowering.h"
#include "kernels/grid_sample.h"

namespace ocellus::cpu {
namespace {

/// A tensor as [batch, pixels or points, last axis].
AxisSplit rowsPerBatch(const Shape& shape) { return {shape, 1, shape.size() - 1}; }

double cyclesPerPoint(const GridGeometry& geometry, size_t channels) {
  size_t taps = 1;
  for (size_t i = 0; i < geometry.axisCount; ++i) taps *= geometry.tapsPerAxis();
  return 20 + static_cast<double>(taps) * (3 + static_cast<double>(channels) / 4);
}

void lowerSample(Lowering& lowering) {
  const GridGeometry geometry = ops::gridGeometry(lowering.call);
  const AxisSplit pixels = rowsPerBatch(lowering.call.shape(0));
  const size_t points = rowsPerBatch(lowering.call.shape(1)).size;
  const Rows image = lowering.input(0);
  const Rows grid = lowering.input(1);
  const Rows samples = lowering.output();
  const Blocks blocks = lowering.split(pixels.outer * points, cyclesPerPoint(geometry, pixels.inner), SIZE_MAX, 4);
  lowering.addStep("grid.sample", blocks.count(), 0, [=](size_t task, float*) {
    for (size_t point = blocks.first(task); point < blocks.first(task + 1);) {
      const size_t count = std::min(blocks.first(task + 1) - point, points - point % points);
      kernels::sampleGrid(geometry, {image.at(point / points * pixels.size), image.pitch, grid.at(point), grid.pitch,
                                     samples.at(point), samples.pitch, count, pixels.inner});
      point += count;
    }
  });
}

/// Any two points may meet in a pixel, so a task takes all the points of some channels of one image.
void lowerScatter(Lowering& lowering) {
  const GridGeometry geometry = ops::gridGeometry(lowering.call);
  const AxisSplit pixels = rowsPerBatch(lowering.call.output().shape());
  const size_t points = rowsPerBatch(lowering.call.shape(1)).size;
  const Rows samples = lowering.input(0);
  const Rows grid = lowering.input(1);
  const Rows image = lowering.output();
  const size_t tasks = lowering.tasksFor(static_cast<double>(points) * cyclesPerPoint(geometry, pixels.inner));
  const Blocks channels(pixels.inner, std::min(tasks, lowering.threads()), 16);
  lowering.addStep("grid.scatter", pixels.outer * channels.count(), 0, [=](size_t task, float*) {
    const size_t batch = task / channels.count();
    const size_t first = channels.first(task % channels.count());
    const size_t length = channels.length(task % channels.count());
    const Rows target{image.at(batch * pixels.size, first), image.pitch};
    for (size_t pixel = 0; pixel < pixels.size; ++pixel) std::fill_n(target.at(pixel), length, 0.0F);
    kernels::scatterGrid(geometry, {target.data, target.pitch, grid.at(batch * points), grid.pitch,
                                    samples.at(batch * points, first), samples.pitch, points, length});
  });
}

}  // namespace

const Kernel kGridSampleKernel{[](const Call& call) { return call.op == &ops::kGridSample; }, lowerSample, true};

const Kernel kGridScatterKernel{[](const Call& call) { return call.op == &ops::kGridScatter; }, lowerScatter, true};

}  // namespace ocellus::cpu
