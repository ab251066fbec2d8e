#include "import/onnx/digits.h"

#include <bit>

#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;
using enum Function;

/// Numbers of `length` digits, the least significant first.
struct Numeral {
  int64_t radix;
  int64_t length;
};

struct Packing {
  Numeral codes;
  /// The same numbers in binary.
  Numeral bits;
  /// Swaps the axis with the last.
  Dims order;
};

Packing packingOf(Op& op) {
  const bool inBits = op.find("bits") != nullptr;
  const int64_t width = op.integer("bits", 1);
  require(width >= 1 && width <= 8, "cannot pack codes of ", width, " bits");
  const Numeral codes =
      inBits ? Numeral{int64_t{1} << width, 1} : Numeral{op.requiredInteger("radix"), op.requiredInteger("group_size")};
  bool valid = codes.radix >= 2 && codes.radix <= 256 && codes.length >= 1;
  int64_t values = 1;
  for (int64_t i = 0; valid && i < codes.length; ++i) valid = !__builtin_mul_overflow(values, codes.radix, &values);
  require(valid, "cannot pack groups of ", codes.length, " codes in radix ", codes.radix);
  const size_t rank = op.b.rank(op.input(0));
  const size_t axis = normalizeAxis(op.integer("axis", -1), rank);
  Dims order = Dims::range(0, rank);
  std::swap(order[axis], order[rank - 1]);
  return {codes, {2, static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(values - 1)))}, order};
}

ValueId placeValues(Builder& b, Numeral numeral) {
  return cumulate(b, expand(b, b.list({numeral.radix}), b.list({numeral.length})), Multiply, 0, true);
}

ValueId withLastSizes(Builder& b, ValueId x, int64_t replaced, ValueId sizes) {
  return reshape(b, x, concat(b, {sliceAxis(b, shapeOf(b, x), 0, 0, -replaced), sizes}, 0));
}

/// Along the last axis, which zeros fill up.
ValueId joinDigits(Builder& b, ValueId x, Numeral numeral) {
  const ValueId length = b.list({numeral.length});
  const ValueId missing = apply(b, FloorModulo, {apply(b, Negate, {sizeOfAxis(b, x, -1)}), length});
  x = pad(b, x, {-1}, b.list({0}), missing, PadMode::Constant, kNone);
  x = withLastSizes(b, x, 1, concat(b, {apply(b, Divide, {sizeOfAxis(b, x, -1), length}), length}, 0));
  return reduce(b, apply(b, Multiply, {x, placeValues(b, numeral)}), Reduction::Sum, {-1}, false);
}

ValueId splitDigits(Builder& b, ValueId x, Numeral numeral) {
  const ValueId shifted = apply(b, Divide, {unsqueeze(b, x, {-1}), placeValues(b, numeral)});
  const ValueId digits = apply(b, Remainder, {shifted, b.list({numeral.radix})});
  return withLastSizes(b, digits, 2, sizeOfAxes(b, digits, b.rank(x) - 1, b.rank(x) + 1));
}

Numeral bitsOf(DType word) {
  require(word == DType::Uint8 || word == DType::Uint32, "codes are not packed into ", word);
  return {2, static_cast<int64_t>(8 * elementSize(word))};
}

}  // namespace

ValueId packCodes(Op& op) {
  Builder& b = op.b;
  const auto [codes, bits, order] = packingOf(op);
  const DType word = op.find("output_type") ? dtypeOf(op.integer("output_type", 0)) : DType::Uint8;
  const ValueId groups = joinDigits(b, transpose(b, cast(b, op.input(0), DType::Int64), order), codes);
  return transpose(b, cast(b, joinDigits(b, splitDigits(b, groups, bits), bitsOf(word)), word), order);
}

ValueId unpackCodes(Op& op) {
  Builder& b = op.b;
  const auto [codes, bits, order] = packingOf(op);
  const ValueId words = transpose(b, cast(b, op.input(0), DType::Int64), order);
  const ValueId groups = joinDigits(b, splitDigits(b, words, bitsOf(b.dtype(op.input(0)))), bits);
  const ValueId count = asInt64List(b, op.input(1));
  // The reshape refuses a count that the words do not hold.
  const ValueId kept = withLastSizes(b, slice(b, splitDigits(b, groups, codes), {-1}, b.list({0}), count), 1, count);
  return transpose(b, cast(b, kept, DType::Uint8), order);
}

}  // namespace ocellus::onnx
