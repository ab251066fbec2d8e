#include "import/tflite/treatment.h"

#include <algorithm>

namespace ocellus::tflite {
namespace {

using enum wire::Builtin;

// clang-format off
constexpr wire::Builtin kCarrying[] = {
    ASSIGN_VARIABLE, DENSIFY, IF, READ_VARIABLE, STABLEHLO_CASE, STABLEHLO_COMPOSITE, WHILE};
constexpr wire::Builtin kMoving[] = {
    BATCH_TO_SPACE_ND, BROADCAST_TO, DEPTH_TO_SPACE, DYNAMIC_UPDATE_SLICE, EXPAND_DIMS, FILL, GATHER, GATHER_ND,
    MIRROR_PAD, PACK, PAD, PADV2, RESHAPE, REVERSE_SEQUENCE, REVERSE_V2, SELECT, SELECT_V2, SLICE, SPACE_TO_BATCH_ND,
    SPACE_TO_DEPTH, SPLIT, SPLIT_V, SQUEEZE, STABLEHLO_GATHER, STABLEHLO_PAD, STRIDED_SLICE, TILE, TRANSPOSE, UNPACK};
constexpr wire::Builtin kBlending[] = {
    AVERAGE_POOL_2D, MAXIMUM, MAX_POOL_2D, MINIMUM, REDUCE_MAX, REDUCE_MIN, RESIZE_BILINEAR, RESIZE_NEAREST_NEIGHBOR,
    TOPK_V2};
constexpr wire::Builtin kReinterpreting[] = {
    BITCAST, BITWISE_XOR, CAST, DILATE, FLOOR_DIV, FLOOR_MOD, HASHTABLE_LOOKUP, MATRIX_DIAG, MATRIX_SET_DIAG, NEG,
    ONE_HOT, RIGHT_SHIFT, SCATTER_ND, SPARSE_TO_DENSE, UNIQUE, WHERE};
constexpr wire::Builtin kInspecting[] = {
    ARG_MAX, ARG_MIN, DEQUANTIZE, EQUAL, GREATER, GREATER_EQUAL, LESS, LESS_EQUAL, NOT_EQUAL, RANK, SHAPE};
constexpr wire::Builtin kComputing[] = {
    ABS, ADD, CONCATENATION, DIV, ELU, EXP, GELU, HARD_SWISH, L2_NORMALIZATION, LEAKY_RELU, LOG, LOGISTIC, LOG_SOFTMAX,
    MEAN, MUL, PRELU, QUANTIZE, REDUCE_PROD, RELU, RELU6, RELU_0_TO_1, RELU_N1_TO_1, RSQRT, SOFTMAX, SQRT,
    SQUARED_DIFFERENCE, SUB, SUM, TANH};
constexpr wire::Builtin kWeighing[] = {
    BATCH_MATMUL, BIDIRECTIONAL_SEQUENCE_LSTM, BIDIRECTIONAL_SEQUENCE_RNN, CONV_2D, DEPTHWISE_CONV_2D, EMBEDDING_LOOKUP,
    FULLY_CONNECTED, LSTM, RNN, SVDF, TRANSPOSE_CONV, UNIDIRECTIONAL_SEQUENCE_LSTM, UNIDIRECTIONAL_SEQUENCE_RNN};
/// Beside those that carry or move them.
constexpr wire::Builtin kComplex[] = {
    CAST, COMPLEX_ABS, CONCATENATION, EMBEDDING_LOOKUP, HASHTABLE_LOOKUP, IMAG, MATRIX_DIAG, MATRIX_SET_DIAG, MUL, RANK,
    REAL, RFFT2D, SHAPE};
// clang-format on

bool isIn(std::span<const wire::Builtin> codes, const Op& op) { return std::ranges::count(codes, op.code()) != 0; }

}  // namespace

Treatment treatmentOf(const Op& op) {
  if (isIn(kCarrying, op)) return Treatment::Carries;
  if (isIn(kMoving, op)) return Treatment::Moves;
  if (isIn(kBlending, op)) return Treatment::Blends;
  if (isIn(kReinterpreting, op)) return Treatment::Reinterprets;
  if (isIn(kComputing, op)) return Treatment::Computes;
  if (isIn(kWeighing, op)) return Treatment::Weighs;
  const bool detects = viewOf(op.file().kindOf(op.wire).custom_name()) == kDetectionPostProcess;
  return isIn(kInspecting, op) || detects ? Treatment::Inspects : Treatment::None;
}

bool takesComplexNumbers(const Op& op) { return isIn(kCarrying, op) || isIn(kMoving, op) || isIn(kComplex, op); }

}  // namespace ocellus::tflite
