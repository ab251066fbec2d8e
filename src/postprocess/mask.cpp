#include "postprocess/mask.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/buffer.h"
#include "base/function_ref.h"
#include "kernels/blend.h"
#include "kernels/simd.h"

namespace ocellus::postprocess {
namespace {

using namespace simd;

/// Two taps for each pixel of the picture along one axis; outside the mask their weights are zero.
struct LinearTaps {
  LinearTaps(size_t count, double gain, double shift, size_t maskSize) {
    const auto size = static_cast<double>(maskSize);
    for (size_t i = 0; i < count; ++i) {
      const double position = (static_cast<double>(i) + 0.5) * gain + shift;
      const bool inside = position >= 0 && position < size;
      const double centre = inside ? std::clamp(position - 0.5, 0.0, size - 1) : 0;
      const double fraction = centre - std::floor(centre);
      positions.push_back(static_cast<uint32_t>(centre));
      positions.push_back(static_cast<uint32_t>(std::ceil(centre)));
      weights.push_back(inside ? static_cast<float>(1 - fraction) : 0);
      weights.push_back(static_cast<float>(fraction));
    }
  }

  std::vector<uint32_t> positions;
  std::vector<float> weights;
};

/// Reads and writes whole vectors.
OCELLUS_KERNEL void toLevels(const float* values, size_t count, uint8_t* levels) {
  const Float4 top = constant(255);
  const Float4 half = constant(0.5F);
  for (size_t i = 0; i < count; i += kLanes) {
    const v128_t whole = wasm_i32x4_trunc_sat_f32x4(as<v128_t>(load(values + i) * top + half));
    const v128_t halves = wasm_i16x8_narrow_i32x4(whole, whole);
    const uint32_t bytes = as<Uint4>(wasm_u8x16_narrow_i16x8(halves, halves))[0];
    if (count - i >= kLanes) {
      __builtin_memcpy(levels + i, &bytes, kLanes);
    } else {
      for (size_t lane = 0; i + lane < count; ++lane) levels[i + lane] = static_cast<uint8_t>(bytes >> (8 * lane));
    }
  }
}

void forEachRow(const MaskMapping& job, FunctionRef<void(size_t y, float* row)> sample) {
  const Buffer scratch(static_cast<int64_t>(job.width) * 4);
  for (size_t y = 0; y < job.height; ++y) {
    sample(y, job.asBytes ? scratch.as<float>() : static_cast<float*>(job.output) + y * job.width);
    if (job.asBytes) toLevels(scratch.as<float>(), job.width, static_cast<uint8_t*>(job.output) + y * job.width);
  }
}

/// With no rotation, each row of the mask is widened once, and the rows are then blended.
void mapUpright(const MaskMapping& job) {
  const auto& m = job.matrix;
  const LinearTaps across(job.width, m[0] / m[8], m[2] / m[8], job.maskWidth);
  const LinearTaps down(job.height, m[4] / m[8], m[5] / m[8], job.maskHeight);
  const Buffer widened(static_cast<int64_t>(job.maskHeight) * static_cast<int64_t>(job.width) * 4);
  for (size_t y = 0; y < job.maskHeight; ++y) {
    kernels::blend({job.mask + y * job.maskWidth * job.step, job.step, across.positions.data(), across.weights.data(),
                    2, widened.as<float>() + y * job.width, 1, job.width, 1});
  }
  forEachRow(job, [&](size_t y, float* row) {
    kernels::blend(
        {widened.as<float>(), job.width, &down.positions[2 * y], &down.weights[2 * y], 2, row, 0, 1, job.width});
  });
}

OCELLUS_KERNEL void warpRow(const MaskMapping& job, size_t y, float* row) {
  const auto width = static_cast<float>(job.maskWidth);
  const auto height = static_cast<float>(job.maskHeight);
  const auto step = static_cast<int32_t>(job.step);
  const auto rowStep = static_cast<int32_t>(job.maskWidth) * step;
  Float4 gains[3];
  Float4 starts[3];
  for (size_t i = 0; i < 3; ++i) {
    gains[i] = splat(static_cast<float>(job.matrix[3 * i]));
    starts[i] =
        splat(static_cast<float>(job.matrix[3 * i + 1] * (static_cast<double>(y) + 0.5) + job.matrix[3 * i + 2]));
  }
  const auto gather = [&](Int4 at) {
    return Float4{job.mask[at[0]], job.mask[at[1]], job.mask[at[2]], job.mask[at[3]]};
  };
  Float4 x{0.5F, 1.5F, 2.5F, 3.5F};
  for (size_t i = 0; i < job.width; i += kLanes, x += constant(kLanes)) {
    const Float4 divisor = x * gains[2] + starts[2];
    const Float4 u = (x * gains[0] + starts[0]) / divisor;
    const Float4 v = (x * gains[1] + starts[1]) / divisor;
    const Int4 inside = (u >= 0) & (u < width) & (v >= 0) & (v < height);
    Float4 result{};
    if (wasm_v128_any_true(as<v128_t>(inside))) {
      // In this order of arguments, NaN becomes 0.
      const Float4 column = min(max(Float4{}, u - constant(0.5F)), splat(width - 1));
      const Float4 line = min(max(Float4{}, v - constant(0.5F)), splat(height - 1));
      const Float4 right = column - floor(column);
      const Float4 below = line - floor(line);
      const Int4 at = __builtin_convertvector(line, Int4) * rowStep + __builtin_convertvector(column, Int4) * step;
      const auto along = [&](Int4 start) {
        const Float4 left = gather(start);
        return left + (gather(start + ((right > 0) & step)) - left) * right;
      };
      const Float4 upper = along(at);
      result = as<Float4>(as<Int4>(upper + (along(at + ((below > 0) & rowStep)) - upper) * below) & inside);
    }
    storeUpTo(row + i, result, job.width - i);
  }
}

}  // namespace

void mapMask(const MaskMapping& job) {
  const auto& m = job.matrix;
  if (m[1] == 0 && m[3] == 0 && m[6] == 0 && m[7] == 0) return mapUpright(job);
  forEachRow(job, [&](size_t y, float* row) { warpRow(job, y, row); });
}

}  // namespace ocellus::postprocess
