#include "tensor/dtype.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "base/arithmetic.h"

namespace ocellus {
namespace {

struct Traits {
  std::string_view name;
  size_t size;
  Scalar (*load)(const void* element);
  void (*store)(void* element, Scalar value);
};

template <class T>
constexpr Traits traitsFor(std::string_view name) {
  // Any non-zero byte is true, so a bool is never loaded as one.
  using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
  return {name, sizeof(Stored),
          [](const void* element) -> Scalar {
            Stored value;
            std::memcpy(&value, element, sizeof value);
            if constexpr (std::is_floating_point_v<T>) {
              return {.real = value};
            } else {
              return {.integer = static_cast<int64_t>(static_cast<T>(value))};
            }
          },
          [](void* element, Scalar value) {
            const Stored narrow =
                std::is_floating_point_v<T> ? static_cast<T>(value.real) : static_cast<T>(value.integer);
            std::memcpy(element, &narrow, sizeof narrow);
          }};
}

constexpr std::array kTraits{
    traitsFor<float>("float32"),   traitsFor<double>("float64"),  traitsFor<int8_t>("int8"),
    traitsFor<uint8_t>("uint8"),   traitsFor<int16_t>("int16"),   traitsFor<uint16_t>("uint16"),
    traitsFor<int32_t>("int32"),   traitsFor<uint32_t>("uint32"), traitsFor<int64_t>("int64"),
    traitsFor<uint64_t>("uint64"), traitsFor<bool>("bool"),
};

const Traits& traits(DType dtype) { return kTraits[static_cast<size_t>(dtype)]; }

/// Going to float by way of double would round twice.
template <class Integer>
double roundedTo(DType to, Integer value) {
  return to == DType::Float32 ? static_cast<float>(value) : static_cast<double>(value);
}

}  // namespace

size_t elementSize(DType dtype) { return traits(dtype).size; }

std::string_view dtypeName(DType dtype) { return traits(dtype).name; }

void appendText(std::string& out, DType dtype) { out += dtypeName(dtype); }

Scalar loadScalar(DType dtype, const void* data, size_t index) {
  return traits(dtype).load(static_cast<const uint8_t*>(data) + index * elementSize(dtype));
}

void storeScalar(DType dtype, void* data, size_t index, Scalar value) {
  traits(dtype).store(static_cast<uint8_t*>(data) + index * elementSize(dtype), value);
}

Scalar convertScalar(Scalar value, DType from, DType to) {
  if (isFloat(from)) {
    value.integer = to == DType::Bool ? static_cast<int64_t>(value.real != 0) : saturateToInteger(value.real);
    if (to == DType::Int32 || elementSize(to) < 4)
      value.integer = std::clamp<int64_t>(value.integer, INT32_MIN, INT32_MAX);
    if (to == DType::Uint64 && value.real >= 0x1p63) value.integer = saturateToInteger(value.real - 0x1p63) | INT64_MIN;
  } else if (from == DType::Uint64) {
    value.real = roundedTo(to, static_cast<uint64_t>(value.integer));
  } else {
    value.real = roundedTo(to, value.integer);
  }
  uint64_t element = 0;
  storeScalar(to, &element, 0, value);
  return loadScalar(to, &element, 0);
}

bool isLess(DType dtype, Scalar a, Scalar b) {
  if (dtype == DType::Uint64) return static_cast<uint64_t>(a.integer) < static_cast<uint64_t>(b.integer);
  return isFloat(dtype) ? a.real < b.real : a.integer < b.integer;
}

}  // namespace ocellus
