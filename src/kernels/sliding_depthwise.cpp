// The weights of eight channels stay in registers. Each column of three pixels is zipped once, and
// goes into the three windows that it is part of.
#include "kernels/sliding_depthwise.h"

#include "kernels/integer_lanes.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

template <bool Flips>
OCELLUS_INLINE void zipColumn(const uint8_t* const* pixels, size_t channel, const uint8_t* flips, v128_t (&lanes)[2]) {
  const v128_t last = wasm_v128_load(pixels[2] + channel);
  v128_t upper = zipLowBytes(wasm_v128_load(pixels[0] + channel), wasm_v128_load(pixels[1] + channel));
  v128_t lower = zipLowBytes(last, opaqueBits(last));
  if (Flips) {
    upper = wasm_v128_xor(upper, wasm_v128_load(flips));
    lower = wasm_v128_xor(lower, wasm_v128_load(flips));
  }
  lanes[0] = zipLowHalves(upper, lower);
  lanes[1] = zipHighHalves(upper, lower);
}

/// `flips` is null in the commonest case, where the result needs no clamp either.
template <bool Flips>
OCELLUS_KERNEL void slide(const IntegerDepthwise& job, const uint8_t* weights, const uint8_t* const* table,
                          const uint8_t* flips, uint8_t* target) {
  const ByteLevels& levels = job.output.levels;
  const size_t stride = job.output.stride;
  const uint8_t* const* const end = table + 3 * (job.input.across.output + 2);
  const ChannelTerms* terms = job.terms;
  for (size_t channel = 0; channel < job.input.channels; channel += kSlidingGroup, terms += 2, weights += 96) {
    v128_t columns[3][2];
    OCELLUS_UNROLL
    for (size_t i = 0; i < 6; ++i) columns[i / 2][i % 2] = wasm_v128_load(weights + 16 * i);
    // The sums of the windows that have had one column, and two.
    v128_t begun[2];
    v128_t nearlyDone[2];
    v128_t lanes[2];
    const auto advance = [&]() __attribute__((always_inline)) {
      OCELLUS_UNROLL
      for (size_t v = 0; v < 2; ++v) {
        nearlyDone[v] = addDot(columns[1][v], lanes[v], begun[v]);
        begun[v] = addDot(columns[0][v], lanes[v], wasm_v128_load(terms[v].start));
      }
    };
    zipColumn<Flips>(table, channel, flips, lanes);
    OCELLUS_UNROLL
    for (size_t v = 0; v < 2; ++v) begun[v] = addDot(columns[0][v], lanes[v], wasm_v128_load(terms[v].start));
    zipColumn<Flips>(table + 3, channel, flips, lanes);
    advance();

    uint8_t* output = target + channel;
    const uint8_t* const* pixels = table + 6;
    do {
      zipColumn<Flips>(pixels, channel, flips, lanes);
      const v128_t halves = roundToHalves(scaled(addDot(columns[2][0], lanes[0], nearlyDone[0]), terms[0]),
                                          scaled(addDot(columns[2][1], lanes[1], nearlyDone[1]), terms[1]), levels);
      const v128_t bytes = wasm_u8x16_narrow_i16x8(halves, halves);
      wasm_v128_store64_lane(output, Flips ? clampAndFlip(bytes, levels) : bytes, 0);
      advance();
      output += stride;
      pixels += 3;
    } while (pixels != end);
  }
}

}  // namespace

void slideAlongRow(const IntegerDepthwise& job, const uint8_t* weights, const uint8_t* const* table, uint8_t flip,
                   uint8_t* target) {
  if constexpr (kMayDot) {
    if (flip == 0 && job.output.levels.onlySaturates) return slide<false>(job, weights, table, nullptr, target);
    uint8_t flips[16];
    wasm_v128_store(flips, wasm_u8x16_splat(flip));
    slide<true>(job, weights, table, flips, target);
  }
}

}  // namespace ocellus::kernels
