#include "backend/cpu/pixel_table.h"

#include "base/arithmetic.h"

namespace ocellus::cpu {

PixelTable::PixelTable(const Lowering& lowering, const ops::WindowAxes& axes, int64_t height, int64_t width)
    : height_(toSize(height)),
      width_(toSize(width)),
      zeros_(Tensor::zeros(DType::Float32, {lowering.call.shape(0)[3]})),
      pointers_(elementCount({lowering.call.shape(0)[0], height, width, sizeof(float*)})) {
  const auto& [down, across] = axes;
  const Rows input = lowering.input(0);
  const auto left = static_cast<size_t>(std::min(across.before, width));
  const auto inside = static_cast<size_t>(std::min(across.input, width - static_cast<int64_t>(left)));
  auto* entry = pointers_.as<const float*>();
  for (int64_t image = 0; image < lowering.call.shape(0)[0]; ++image) {
    for (int64_t y = -down.before; y < height - down.before; ++y, entry += width_) {
      std::fill_n(entry, width_, zeros_.floats());
      if (!down.isInside(y)) continue;
      const float* pixel = input.at(static_cast<size_t>((image * down.input + y) * across.input));
      for (size_t x = 0; x < inside; ++x) entry[left + x] = pixel + x * input.pitch;
    }
  }
}

}  // namespace ocellus::cpu
