// Taps are taken four at a time, zipped so that a lane holds one channel of each, and then one last
// tap alone: square kernels of odd size have 4n + 1. Pixels are reached through a table of pointers,
// column by column, so that neighbouring windows share its entries.
#include "kernels/integer_depthwise.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "kernels/integer_lanes.h"
#include "kernels/sliding_depthwise.h"

namespace ocellus::kernels {
namespace {

using namespace simd;
using Form = DepthwiseHeader::Form;
using Table = const uint8_t* const*;

size_t quadsOf(size_t taps) { return (taps + 2) / 4; }
/// For four taps of sixteen channels, or for the last tap.
constexpr size_t quadBytes(Form form) { return form == Form::Bytes ? 64 : 128; }

size_t weightsOffset(size_t channels) { return sizeof(DepthwiseHeader) + roundUp(channels, kDepthwiseGroup) * 4; }

/// Table entries from one window to the next.
size_t windowStep(const WindowedBytes& input) {
  const Slide& across = input.across;
  return static_cast<size_t>(input.down.kernel) *
         static_cast<size_t>(across.dilation == 1 ? across.stride : across.kernel);
}

size_t tableColumns(const Slide& across) {
  return across.dilation == 1 ? (across.output - 1) * across.stride + across.kernel : across.output * across.kernel;
}

OCELLUS_KERNEL void fillTable(const IntegerDepthwise& job, size_t row, const uint8_t** table) {
  const Slide down = job.input.down;
  const Slide across = job.input.across;
  const uint8_t* padding = job.padding;
  const size_t pitch = job.input.pitch;
  const auto columns = static_cast<int32_t>(tableColumns(across));
  for (int32_t ky = 0; ky < down.kernel; ++ky) {
    const int32_t y = static_cast<int32_t>(row % down.output) * down.stride - down.before + ky * down.dilation;
    const uint32_t width = y >= 0 && y < down.input ? across.input : 0;
    const uint8_t* pixels = job.input.data + (row / down.output * down.input + y) * width * pitch;
    const uint8_t** entry = table + ky;
    const auto add = [&](int32_t x) {
      *entry = static_cast<uint32_t>(x) < width ? pixels + x * pitch : padding;
      entry += down.kernel;
    };
    if (across.dilation == 1) {
      for (int32_t i = 0; i < columns; ++i) add(i - across.before);
      continue;
    }
    for (int32_t window = 0; window < across.output; ++window) {
      for (int32_t kx = 0; kx < across.kernel; ++kx) add(window * across.stride - across.before + kx * across.dilation);
    }
  }
  // For the taps that round the kernel up, whose weights are zero.
  std::fill_n(table + columns * down.kernel, 4, padding);
}

OCELLUS_INLINE void addTapPair(v128_t (&sums)[4], v128_t first, v128_t second, v128_t none, const uint8_t* weights) {
  const v128_t low = zipLowBytes(first, second);
  const v128_t high = zipHighBytes(first, second);
  sums[0] = addPairs(zipLowBytes(low, none), wasm_v128_load(weights), sums[0]);
  sums[1] = addPairs(zipHighBytes(low, none), wasm_v128_load(weights + 16), sums[1]);
  sums[2] = addPairs(zipLowBytes(high, none), wasm_v128_load(weights + 32), sums[2]);
  sums[3] = addPairs(zipHighBytes(high, none), wasm_v128_load(weights + 48), sums[3]);
}

template <Form kForm>
OCELLUS_INLINE void addLanes(v128_t& sums, v128_t bytes, const uint8_t* weights) {
  sums = addDot(wasm_v128_load(weights), bytes, sums);
  if (kForm == Form::TwoBytes) sums = addDot(wasm_v128_load(weights + 64), bytes, sums);
}

template <Form kForm>
OCELLUS_INLINE void addQuad(v128_t (&sums)[4], const v128_t (&taps)[4], const uint8_t* weights) {
  const v128_t low[2] = {zipLowBytes(taps[0], taps[1]), zipLowBytes(taps[2], taps[3])};
  const v128_t high[2] = {zipHighBytes(taps[0], taps[1]), zipHighBytes(taps[2], taps[3])};
  addLanes<kForm>(sums[0], zipLowHalves(low[0], low[1]), weights);
  addLanes<kForm>(sums[1], zipHighHalves(low[0], low[1]), weights + 16);
  addLanes<kForm>(sums[2], zipLowHalves(high[0], high[1]), weights + 32);
  addLanes<kForm>(sums[3], zipHighHalves(high[0], high[1]), weights + 48);
  settle(sums);
}

/// `helper` is zeros for pairs. Otherwise it is the order in which lane i has channel i of each of
/// the four sums, of which the weights pick one.
template <Form kForm>
OCELLUS_INLINE void addLastTap(v128_t (&sums)[4], v128_t tap, v128_t helper, const uint8_t* weights) {
  if constexpr (kForm == Form::Pairs) {
    v128_t words[4];
    widenBytes(tap, helper, words);
    OCELLUS_UNROLL
    for (size_t v = 0; v < 4; ++v) sums[v] = addPairs(words[v], wasm_v128_load(weights + 16 * v), sums[v]);
  } else {
    const v128_t turned = swizzle(tap, helper);
    OCELLUS_UNROLL
    for (size_t v = 0; v < 4; ++v) addLanes<kForm>(sums[v], turned, weights + 16 * v);
  }
}

OCELLUS_INLINE void storeWords(const IntegerOutput& output, const ChannelTerms* terms, v128_t (&sums)[4], size_t count,
                               uint8_t* target) {
  if (output.kind == IntegerOutput::Kind::Floats) {
    const Float4 low = loadSplat(&output.finish.low);
    const Float4 high = loadSplat(&output.finish.high);
    OCELLUS_UNROLL
    for (size_t v = 0; v < 4; ++v)
      sums[v] = as<v128_t>(clamp(scaled(sums[v], terms[v]) + load(terms[v].bias), low, high));
  }
  uint8_t buffer[kDepthwiseGroup * 4];
  uint8_t* whole = count >= kDepthwiseGroup ? target : buffer;
  OCELLUS_UNROLL
  for (size_t v = 0; v < 4; ++v) wasm_v128_store(whole + 16 * v, sums[v]);
  for (size_t i = 0; whole == buffer && i < count * 4; i += 4)
    wasm_v128_store32_lane(target + i, wasm_v128_load32_zero(buffer + i), 0);
}

/// `Quads` 0 takes any kernel.
template <Form kForm, bool Flips, size_t Quads, bool ToBytes>
OCELLUS_KERNEL void convolveRow(const IntegerDepthwise& job, Table table, uint8_t flip, uint8_t* target) {
  const size_t channels = job.input.channels;
  const size_t quads = Quads != 0 ? Quads : quadsOf(job.input.down.kernel * job.input.across.kernel);
  const size_t step = windowStep(job.input);
  const uint8_t* firstWeights = reinterpret_cast<const uint8_t*>(job.weights) + weightsOffset(channels);
  const v128_t flips = eachByte(flip);
  const v128_t helper =
      opaqueBits(kForm == Form::Pairs ? wasm_i32x4_splat(0)
                                      : wasm_u8x16_make(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15));
  for (int32_t left = job.input.across.output; left != 0; --left, table += step, target += job.output.stride) {
    const uint8_t* weights = firstWeights;
    const ChannelTerms* terms = job.terms;
    for (size_t channel = 0; channel < channels; channel += kDepthwiseGroup, terms += 4) {
      const auto tapAt = [&](size_t tap) {
        const v128_t bytes = wasm_v128_load(table[tap] + channel);
        return Flips ? wasm_v128_xor(bytes, flips) : bytes;
      };
      v128_t sums[4];
      OCELLUS_UNROLL
      for (size_t v = 0; v < 4; ++v) sums[v] = wasm_v128_load(terms[v].start);
      const auto add = [&](size_t quad) __attribute__((always_inline)) {
        const size_t tap = 4 * quad;
        addQuad<kForm>(sums, {tapAt(tap), tapAt(tap + 1), tapAt(tap + 2), tapAt(tap + 3)}, weights);
        weights += quadBytes(kForm);
      };
      if constexpr (kForm == Form::Pairs) {
        // Were this unrolled, older versions of V8 would load everything first, and spill it.
        for (size_t tap = 0; tap < 4 * quads; tap += 2, weights += 64)
          addTapPair(sums, tapAt(tap), tapAt(tap + 1), helper, weights);
      } else if constexpr (Quads != 0) {
        OCELLUS_UNROLL
        for (size_t quad = 0; quad < Quads; ++quad) add(quad);
      } else {
        for (size_t quad = 0; quad < quads; ++quad) add(quad);
      }
      addLastTap<kForm>(sums, tapAt(4 * quads), helper, weights);
      weights += quadBytes(kForm);

      if constexpr (ToBytes) {
        const v128_t bytes = roundToBytes({scaled(sums[0], terms[0]), scaled(sums[1], terms[1]),
                                           scaled(sums[2], terms[2]), scaled(sums[3], terms[3])},
                                          job.output.levels);
        storeBytesUpTo(target + channel, bytes, channels - channel);
      } else {
        storeWords(job.output, terms, sums, channels - channel, target + channel * 4);
      }
    }
  }
}

template <Form kForm>
void convolveRowAs(const IntegerDepthwise& job, Table table, uint8_t flip, uint8_t* target) {
  if (job.output.kind != IntegerOutput::Kind::Bytes)
    return convolveRow<kForm, true, 0, false>(job, table, flip, target);
  // The kernels that flip nothing are for the commonest tensors, and with dot products for 3×3 only.
  constexpr size_t kQuads = kForm == Form::Pairs ? 0 : 2;
  const bool isCommon =
      flip == 0 && (kQuads == 0 || quadsOf(job.input.down.kernel * job.input.across.kernel) == kQuads);
  (isCommon ? convolveRow<kForm, false, kQuads, true> : convolveRow<kForm, true, 0, true>)(job, table, flip, target);
}

}  // namespace

size_t integerDepthwiseBytes(size_t channels, size_t taps) {
  const auto groups = static_cast<int64_t>(ceilDivide(channels, kDepthwiseGroup));
  return toSize(checkedMultiply(groups * 128, static_cast<int64_t>(quadsOf(taps)) + 1) +
                static_cast<int64_t>(weightsOffset(channels)));
}

void packIntegerDepthwise(const DepthwiseWeights& weights, DepthwiseHeader* packed) {
  const size_t taps = weights.rows * weights.columns;
  const size_t quads = quadsOf(taps);
  const auto weightAt = [&](size_t channel, size_t tap) {
    const uint8_t byte = weights.bytes[channel * taps + tap % weights.rows * weights.columns + tap / weights.rows];
    const uint8_t zero = weights.zeros ? weights.zeros[weights.zeroPerChannel ? channel : 0] : 0;
    return static_cast<int8_t>(byte ^ weights.flip) - static_cast<int8_t>(zero ^ weights.flip);
  };
  auto* start = reinterpret_cast<uint8_t*>(packed);
  std::fill_n(start, integerDepthwiseBytes(weights.channels, taps), 0);
  int least = 0;
  int most = 0;
  auto* sums = reinterpret_cast<int32_t*>(packed + 1);
  for (size_t channel = 0; channel < weights.channels; ++channel) {
    for (size_t tap = 0; tap < taps; ++tap) {
      const int weight = weightAt(channel, tap);
      least = std::min(least, weight);
      most = std::max(most, weight);
      sums[channel] = static_cast<int32_t>(static_cast<uint32_t>(sums[channel]) + weight);
    }
  }
  Form form = least >= INT8_MIN && most <= INT8_MAX ? Form::Bytes : Form::TwoBytes;
  if (dotProduct() == DotProduct::Unusable || most > 2 * INT8_MAX) form = Form::Pairs;
  if (form == Form::Bytes && weights.slides && weights.rows == 3 && weights.columns == 3 &&
      weights.channels % kSlidingGroup == 0)
    form = Form::Sliding;
  packed->form = form;

  for (size_t channel = 0; channel < weights.channels; ++channel) {
    const size_t lane = channel % kDepthwiseGroup;
    uint8_t* group =
        start + weightsOffset(weights.channels) + channel / kDepthwiseGroup * (quads + 1) * quadBytes(form);
    for (size_t tap = 0; tap < taps; ++tap) {
      const int weight = weightAt(channel, tap);
      if (form == Form::Sliding) {
        start[weightsOffset(weights.channels) + slidingWeightOffset(channel, tap % 3, tap / 3)] =
            static_cast<uint8_t>(weight);
        continue;
      }
      uint8_t* target = group + tap / 4 * quadBytes(form) + lane * 4;
      if (form == Form::Pairs) {
        *reinterpret_cast<int16_t*>(target + tap % 4 / 2 * 64 + tap % 2 * 2) = static_cast<int16_t>(weight);
        continue;
      }
      target += tap == 4 * quads ? lane / 4 : tap % 4;
      const int first = std::clamp(weight, INT8_MIN, INT8_MAX);
      *target = static_cast<uint8_t>(first);
      if (form == Form::TwoBytes) target[64] = static_cast<uint8_t>(weight - first);
    }
  }
}

void findDepthwiseTerms(const ChannelNumbers& numbers, const DepthwiseHeader& weights, size_t channels,
                        ChannelTerms* terms) {
  const uint32_t unseen = weights.form != Form::Pairs && dotProduct() == DotProduct::Signed ? 128 : 0;
  const uint32_t factor = unseen - (numbers.padding() ^ numbers.inputFlip);
  for (size_t channel = 0; channel < roundUp(channels, kDepthwiseGroup); channel += kLanes, ++terms) {
    setTerms(*terms, as<Uint4>(wasm_v128_load(weights.sums() + channel)) * factor, numbers, channel);
  }
}

size_t integerDepthwiseScratch(const WindowedBytes& input) {
  const int64_t entries = checkedMultiply(static_cast<int64_t>(tableColumns(input.across)), input.down.kernel) + 4;
  return toSize(checkedMultiply(entries, sizeof(void*)));
}

void integerDepthwiseRow(const IntegerDepthwise& job, size_t row, uint8_t* scratch) {
  auto* table = reinterpret_cast<const uint8_t**>(scratch);
  fillTable(job, row, table);
  uint8_t* target = job.output.data + row * job.input.across.output * job.output.stride;
  const Form form = job.weights->form;
  if (form == Form::Pairs) return convolveRowAs<Form::Pairs>(job, table, job.flip, target);
  if constexpr (kMayDot) {
    const uint8_t flip = job.flip ^ (dotProduct() == DotProduct::Signed ? 0x80 : 0);
    if (form == Form::Sliding) {
      const auto* weights = reinterpret_cast<const uint8_t*>(job.weights) + weightsOffset(job.input.channels);
      return slideAlongRow(job, weights, table, flip, target);
    }
    (form == Form::Bytes ? convolveRowAs<Form::Bytes> : convolveRowAs<Form::TwoBytes>)(job, table, flip, target);
  }
}

}  // namespace ocellus::kernels
