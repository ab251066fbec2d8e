#include "kernels/integer_product.h"

#include "kernels/integer_lanes.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// Tries the products at which a saturating or a wrapping sum of pairs goes wrong.
DotProduct probeDotProduct() {
  if (!kRelaxed) return DotProduct::Unusable;
  // Read from memory, since neither LLVM nor Binaryen may work out the answer in the engine's place.
  const volatile v128_t weights =
      wasm_i8x16_make(-128, -128, -128, -128, 127, 127, 127, 127, -128, -128, -128, -128, 127, -128, -128, 127);
  const volatile v128_t bytes =
      wasm_u8x16_make(255, 255, 255, 255, 255, 255, 255, 255, 128, 128, 128, 128, 128, 127, 255, 1);
  const v128_t sums = addDot(weights, bytes, eachWord(1));
  const auto equals = [&](v128_t expected) { return wasm_i32x4_all_true(wasm_i32x4_eq(sums, expected)); };
  if (equals(wasm_i32x4_make(-130'559, 129'541, -65'535, -32'512))) return DotProduct::Unsigned;
  if (equals(wasm_i32x4_make(513, -507, 65'537, -32'256))) return DotProduct::Signed;
  return DotProduct::Unusable;
}

DotProduct probed = probeDotProduct();

}  // namespace

ByteLevels ByteLevels::of(int32_t zero, uint8_t lowest, uint8_t highest, uint8_t flip) {
  ByteLevels levels{lowest == 0 && highest == 255 && flip == 0};
  store(levels.rounder, splat(kRounder));
  wasm_v128_store(levels.origin, wasm_i32x4_splat(kRounderBits - zero));
  wasm_v128_store(levels.lowest, wasm_u8x16_splat(lowest));
  wasm_v128_store(levels.highest, wasm_u8x16_splat(highest));
  wasm_v128_store(levels.flip, wasm_u8x16_splat(flip));
  return levels;
}

DotProduct dotProduct() { return probed; }

#ifndef __wasm__
void imitateDotProduct(DotProduct kind) { probed = kind; }
#endif

}  // namespace ocellus::kernels
