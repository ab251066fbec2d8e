// The left-hand side of the integer product: gathered, put in the CPU's form, and summed.
#include <algorithm>

#include "base/arithmetic.h"
#include "kernels/integer_gemm.h"
#include "kernels/integer_lanes.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

size_t preparedStride(size_t depth) {
  return roundUp<size_t>(depth, 16) * (dotProduct() == DotProduct::Unusable ? 2 : 1);
}

/// Four rows at a time, so that their totals come out of one transposition.
OCELLUS_KERNEL void sumRows(const uint8_t* source, size_t stride, size_t rows, size_t depth, uint8_t flip,
                            int32_t* sums) {
  const v128_t flips = eachByte(flip);
  const v128_t ones = opaqueBits(wasm_i16x8_splat(1));
  const size_t last = (depth - 1) / 16 * 16;
  const v128_t inside = wasm_u8x16_lt(wasm_u8x16_make(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15),
                                      wasm_u8x16_splat(static_cast<uint8_t>(depth - last)));
  for (size_t row = 0; row < rows; row += kLanes) {
    const uint8_t* starts[kLanes];
    v128_t totals[kLanes];
    OCELLUS_UNROLL
    for (size_t r = 0; r < kLanes; ++r) {
      starts[r] = source + std::min(row + r, rows - 1) * stride;
      const v128_t bytes = wasm_v128_and(wasm_v128_xor(wasm_v128_load(starts[r] + last), flips), inside);
      totals[r] = wasm_i32x4_dot_i16x8(wasm_u16x8_extadd_pairwise_u8x16(bytes), ones);
    }
    for (size_t k = 0; k < last; k += 16) {
      OCELLUS_UNROLL
      for (size_t r = 0; r < kLanes; ++r) {
        const v128_t bytes = wasm_v128_xor(wasm_v128_load(starts[r] + k), flips);
        totals[r] = addPairs(wasm_u16x8_extadd_pairwise_u8x16(bytes), ones, totals[r]);
      }
    }
    Float4 lanes[kLanes] = {as<Float4>(totals[0]), as<Float4>(totals[1]), as<Float4>(totals[2]), as<Float4>(totals[3])};
    transpose(lanes);
    wasm_v128_store(sums + row,
                    as<v128_t>(as<Uint4>(lanes[0]) + as<Uint4>(lanes[1]) + as<Uint4>(lanes[2]) + as<Uint4>(lanes[3])));
  }
}

template <bool Widens>
OCELLUS_KERNEL void convertRows(const uint8_t* source, size_t stride, size_t rows, size_t depth, uint8_t flip,
                                uint8_t* target) {
  const v128_t flips = eachByte(flip);
  const v128_t none = eachWord(0);
  for (; rows != 0; --rows, source += stride) {
    for (size_t k = 0; k < depth; k += 16, target += Widens ? 32 : 16) {
      const v128_t bytes = wasm_v128_xor(wasm_v128_load(source + k), flips);
      wasm_v128_store(target, Widens ? zipLowBytes(bytes, none) : bytes);
      if (Widens) wasm_v128_store(target + 16, zipHighBytes(bytes, none));
    }
  }
}

OCELLUS_INLINE void copyRun(const uint8_t* source, size_t count, uint8_t* target) {
  size_t i = 0;
  do {
    wasm_v128_store(target + i, wasm_v128_load(source + i));
    i += 16;
  } while (i < count);
}

/// A patch that may reach into the padding. `y` and `x` are the position of its first tap.
void gatherByTap(const WindowedBytes& input, const uint8_t* image, int32_t y, int32_t x, uint8_t padding,
                 uint8_t* patch) {
  const Slide& down = input.down;
  const Slide& across = input.across;
  const size_t channels = input.channels;
  for (int32_t ky = 0; ky < down.kernel; ++ky, y += down.dilation) {
    for (int32_t kx = 0, at = x; kx < across.kernel; ++kx, at += across.dilation, patch += channels) {
      if (y >= 0 && y < down.input && at >= 0 && at < across.input) {
        copyRun(image + static_cast<size_t>(y * across.input + at) * input.pitch, channels, patch);
      } else {
        for (size_t i = 0; i < channels; i += 16) wasm_v128_store(patch + i, wasm_u8x16_splat(padding));
      }
    }
  }
}

}  // namespace

size_t integerRowsScratch(size_t rows, size_t depth) {
  return toSize(checkedMultiply(roundUp<int64_t>(static_cast<int64_t>(rows), kLanes),
                                static_cast<int64_t>(preparedStride(depth)) + 4));
}

IntegerRows prepareIntegerRows(const uint8_t* source, size_t stride, size_t rows, size_t depth, uint8_t flip,
                               bool withSums, uint8_t* scratch) {
  int32_t* sums = withSums ? reinterpret_cast<int32_t*>(scratch) : nullptr;
  if (withSums) sumRows(source, stride, rows, depth, flip, sums);
  uint8_t* target = scratch + roundUp(rows, kLanes) * 4;
  if (dotProduct() == DotProduct::Unusable) {
    convertRows<true>(source, stride, rows, depth, flip, target);
  } else {
    if (dotProduct() == DotProduct::Signed) flip ^= 0x80;
    if (flip == 0) return {source, stride, sums};
    convertRows<false>(source, stride, rows, depth, flip, target);
  }
  return {target, preparedStride(depth), sums};
}

OCELLUS_KERNEL void gatherBytePatches(const WindowedBytes& input, uint8_t padding, size_t firstPixel, size_t pixels,
                                      uint8_t* patches) {
  const Slide down = input.down;
  const Slide across = input.across;
  const size_t pitch = input.pitch;
  const size_t rowBytes = static_cast<size_t>(across.input) * pitch;
  const size_t run = static_cast<size_t>(across.kernel) * input.channels;
  const bool contiguous = across.dilation == 1 && pitch == input.channels;
  const auto width = static_cast<size_t>(across.output);
  for (size_t row = firstPixel / width, column = firstPixel % width; pixels != 0; ++row, column = 0) {
    const uint8_t* image = input.data + row / down.output * down.input * rowBytes;
    const int32_t y = static_cast<int32_t>(row % down.output) * down.stride - down.before;
    const bool rowsInside = contiguous && y >= 0 && y + (down.kernel - 1) * down.dilation < down.input;
    const size_t count = std::min(pixels, width - column);
    int32_t x = static_cast<int32_t>(column) * across.stride - across.before;
    for (size_t left = count; left != 0; --left, x += across.stride) {
      if (!rowsInside || x < 0 || x + across.kernel > across.input) {
        gatherByTap(input, image, y, x, padding, patches);
        patches += run * down.kernel;
        continue;
      }
      const uint8_t* source = image + y * rowBytes + x * pitch;
      for (int32_t ky = 0; ky < down.kernel; ++ky, source += down.dilation * rowBytes, patches += run)
        copyRun(source, run, patches);
    }
    pixels -= count;
  }
}

}  // namespace ocellus::kernels
