#include "ops/registry.h"

#include "ops/attention.h"
#include "ops/bit_cast.h"
#include "ops/control.h"
#include "ops/convolution.h"
#include "ops/crop.h"
#include "ops/elementwise.h"
#include "ops/fourier.h"
#include "ops/grid_sample.h"
#include "ops/image_process.h"
#include "ops/indexing.h"
#include "ops/integer_map.h"
#include "ops/integer_product.h"
#include "ops/layer_norm.h"
#include "ops/linear_algebra.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/packed_matrix.h"
#include "ops/pad.h"
#include "ops/patches.h"
#include "ops/pool.h"
#include "ops/postponed.h"
#include "ops/quantization.h"
#include "ops/random.h"
#include "ops/recurrent.h"
#include "ops/reduction.h"
#include "ops/resize.h"
#include "ops/search.h"
#include "ops/sequence.h"
#include "ops/state.h"
#include "ops/strided.h"
#include "ops/suppression.h"
#include "ops/view.h"

namespace ocellus::ops {

std::span<const Operator* const> allOperators() {
  static constexpr const Operator* kAll[] = {
      &kArgReduce,   &kAssign,        &kAttention,     &kBitCast,      &kBranch,       &kChooseScaling,
      &kConcat,      &kConv,          &kConvTranspose, &kCopy,         &kCrop,         &kCumulate,
      &kDequantize,  &kDeterminant,   &kDft,           &kDraw,         &kElementwise,  &kExpand,
      &kFold,        &kGather,        &kGridSample,    &kGridScatter,  &kImageProcess, &kIntegerArithmetic,
      &kIntegerConv, &kIntegerMatMul, &kIntegerPool,   &kLabelOfMax,   &kLayerNorm,    &kLookUp,
      &kLoop,        &kMatMul,        &kNonZero,       &kPackedMatMul, &kPad,          &kPool,
      &kPostponed,   &kQuantize,      &kRandom,        &kRange,        &kRecurrent,    &kReduce,
      &kReshape,     &kResize,        &kScatter,       &kSequence,     &kShape,        &kSlice,
      &kSoftmax,     &kSqueeze,       &kStrided,       &kSuppress,     &kTile,         &kTopK,
      &kTranspose,   &kTypedMatMul,   &kUnfold,        &kUnique,       &kUnpack,       &kUnsqueeze,
  };
  return kAll;
}

}  // namespace ocellus::ops
