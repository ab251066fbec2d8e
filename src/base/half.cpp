#include "base/half.h"

#include <cstring>

namespace ocellus {
namespace {

using Half4 = uint16_t __attribute__((vector_size(8)));
using Uint4 = uint32_t __attribute__((vector_size(16)));
using Float4 = float __attribute__((vector_size(16)));

/// Without arithmetic on denormals, which is slow on some CPUs.
void widenFours(Half kind, const uint8_t* halves, size_t count, float* floats) {
  // V8 rebuilds a literal vector each time that it meets one.
  const auto splat = [](uint32_t word) {
    const volatile uint32_t hidden = word;
    const uint32_t read = hidden;
    return Uint4{} + read;
  };
  const Uint4 one = splat(1 << 23);
  const Uint4 rebias = splat((127 - 15) << 23);
  const Uint4 largest = splat(31);
  const auto smallest = __builtin_bit_cast(Float4, rebias + one);
  for (size_t i = 0; i < count; i += 4) {
    Half4 stored;
    std::memcpy(&stored, halves + 2 * i, sizeof stored);
    Uint4 bits = __builtin_convertvector(stored, Uint4) << 16;
    if (kind == Half::Float16) {
      const Uint4 magnitude = bits << 1 >> 4;
      const Uint4 exponent = magnitude >> 23;
      const Uint4 normal = magnitude + rebias + (rebias & (exponent == largest));
      const Float4 tiny = __builtin_bit_cast(Float4, normal + one) - smallest;
      bits = bits >> 31 << 31 | (exponent == 0 ? __builtin_bit_cast(Uint4, tiny) : normal);
    }
    std::memcpy(floats + i, &bits, sizeof bits);
  }
}

}  // namespace

void widen(Half kind, Bytes halves, float* floats) {
  const size_t whole = halves.size() / 8 * 4;
  widenFours(kind, halves.data(), whole, floats);
  uint8_t rest[8] = {};
  float widened[4];
  for (size_t i = 2 * whole; i < halves.size(); ++i) rest[i - 2 * whole] = halves[i];
  widenFours(kind, rest, 4, widened);
  for (size_t i = whole; i < halves.size() / 2; ++i) floats[i] = widened[i - whole];
}

}  // namespace ocellus
