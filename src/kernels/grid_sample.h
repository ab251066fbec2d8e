// Samples one channels-last image at arbitrary points, and the transpose of that.
#pragma once

#include "kernels/grid_geometry.h"

namespace ocellus::kernels {

/// Each pitch is the number of floats from one pixel, point or sample to the next.
struct GridJob {
  float* image;
  size_t imagePitch;
  const float* points;
  size_t pointPitch;
  float* samples;
  size_t samplePitch;
  size_t pointCount;
  size_t channels;
};

/// Writes the samples.
void sampleGrid(const GridGeometry& geometry, const GridJob& job);
/// Adds each sample to the pixels that `sampleGrid` would read for it, with the same weights.
void scatterGrid(const GridGeometry& geometry, const GridJob& job);

}  // namespace ocellus::kernels
