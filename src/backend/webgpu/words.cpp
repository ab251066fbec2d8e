#include "backend/webgpu/words.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/arithmetic.h"

namespace ocellus::webgpu {
namespace {

template <class From, class To>
void convert(const Tensor& from, const Tensor& to) {
  std::copy_n(reinterpret_cast<const From*>(from.data()), from.count(), reinterpret_cast<To*>(to.data()));
}

}  // namespace

bool isOnDevice(DType dtype) { return dtype != DType::Float64 && dtype != DType::Uint32 && dtype != DType::Uint64; }

DType wordType(DType dtype) { return elementSize(dtype) < 4 ? DType::Int32 : dtype; }

int64_t deviceBytes(const Tensor& tensor) {
  return checkedMultiply(elementCount(tensor.shape()), static_cast<int64_t>(elementSize(wordType(tensor.dtype()))));
}

std::string_view wgslType(DType dtype) {
  return dtype == DType::Float32 ? "f32" : (dtype == DType::Int64 ? "vec2u" : "i32");
}

std::string_view wgslTypeOfFour(DType dtype) {
  return dtype == DType::Float32 ? "vec4f" : (dtype == DType::Int64 ? "array<vec2u, 4>" : "vec4i");
}

void convertWords(const Tensor& from, const Tensor& to) {
  if (from.data() == to.data()) return;
  switch (from.dtype()) {
    case DType::Bool:
      // Any byte but zero is true.
      std::transform(from.data(), from.data() + from.count(), reinterpret_cast<int32_t*>(to.data()),
                     [](uint8_t byte) { return byte != 0 ? 1 : 0; });
      return;
    case DType::Int8: return convert<int8_t, int32_t>(from, to);
    case DType::Uint8: return convert<uint8_t, int32_t>(from, to);
    case DType::Int16: return convert<int16_t, int32_t>(from, to);
    case DType::Uint16: return convert<uint16_t, int32_t>(from, to);
    default: break;
  }
  if (elementSize(to.dtype()) == 1) return convert<int32_t, uint8_t>(from, to);
  if (elementSize(to.dtype()) == 2) return convert<int32_t, uint16_t>(from, to);
  std::copy_n(from.data(), from.byteSize(), to.data());
}

uint16_t floatToHalf(float value) {
  const auto sign = static_cast<uint16_t>(std::signbit(value) ? 0x8000 : 0);
  if (std::isnan(value)) return 0x7e00;
  const float size = std::min(std::abs(value), 65504.0F);
  if (size < 0x1p-14F) return sign | static_cast<uint16_t>(std::nearbyint(size * 0x1p24F));
  const uint32_t bits = std::bit_cast<uint32_t>(size) - (112U << 23);
  return sign | static_cast<uint16_t>((bits + 0xfff + ((bits >> 13) & 1)) >> 13);
}

}  // namespace ocellus::webgpu
