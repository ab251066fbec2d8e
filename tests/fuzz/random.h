#pragma once

#include <cstdint>
#include <random>

namespace ocellus::fuzz {

using Random = std::minstd_rand;

template <class T, size_t kCount>
T pick(const T (&choices)[kCount], Random& random) {
  return choices[random() % kCount];
}

/// Near zero, or near a power of two at which a sum or a product wraps.
inline int64_t awkwardInteger(Random& random) {
  if (random() % 2 == 0) return static_cast<int64_t>(random() % 14) - 4;
  const uint64_t size =
      (uint64_t{1} << pick({7, 8, 10, 12, 16, 20, 24, 30, 31, 31, 32, 32, 40, 61, 62, 63, 63}, random)) + random() % 3 -
      1;
  return static_cast<int64_t>(random() % 4 == 0 ? -size : size);
}

}  // namespace ocellus::fuzz
