// Weight matrices of 2 to 8 bits that stay packed in memory while activations are floats.
//
// The functions here give a float value of the shape [rows, columns], which is no constant. Where
// it is then the weight of a matrix product or of a 1×1 convolution (one row for each output), or
// the table of a gather, perhaps reshaped or transposed, a pass keeps it packed. For any other use
// it is widened once, at load.
#pragma once

#include "ops/quantization.h"

namespace ocellus::ops {

extern const Operator kUnpack;
/// x times the transpose of a constant packed matrix. Only passes make it.
extern const Operator kPackedMatMul;

/// weight = code * scale + offset, where `block` neighbours in a row share a scale and an offset.
struct PackedMatrix {
  /// Uint8 [rows, bytes]: unsigned codes of `bits` each, from the low end of each byte up.
  ValueId codes;
  /// Float32 [rows, ceil(columns / block)].
  ValueId scales;
  ValueId offsets;
  /// 2, 4 or 8.
  int64_t bits;
  int64_t block;
  int64_t columns;

  /// Whether each block starts a 32-bit word, as `packedMatMul` needs.
  bool hasWholeWords() const { return block >= columns || block * bits % 32 == 0; }
};

/// For codes that the file has in this form already. All three may have further leading axes.
ValueId unpack(Builder& b, const PackedMatrix& matrix);

/// weight = level * scale + offset, for Int8 or Uint8 levels [rows, columns]. They are stored in as
/// few bits as their range allows. `scales` and `offsets` have rows * ceil(columns / block) floats.
///
/// Integer kernels cannot take float offsets: where activations are quantised too and the weights
/// have whole zero points, use `dequantize`, which serves float activations as well.
ValueId packedMatrixOf(Builder& b, const Tensor& levels, const Tensor& scales, const Tensor& offsets, int64_t block);
/// The packing alone, for constant scales and zero points: one, one for each row, or one for each block of a row.
PackedMatrix packLevels(Builder& b, const Tensor& levels, const Scaling& scaling);

/// [..., columns] gives [..., rows]. `bias` may be absent.
ValueId packedMatMul(Builder& b, ValueId x, const PackedMatrix& weight, ValueId bias);

}  // namespace ocellus::ops
