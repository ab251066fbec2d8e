// What the steps of integer convolutions and products share.
#pragma once

#include "backend/cpu/epilogue.h"
#include "backend/cpu/weights.h"
#include "kernels/integer_product.h"
#include "ops/integer_product.h"

namespace ocellus::cpu {

/// What makes these bytes unsigned.
inline uint8_t flipOf(DType dtype) { return dtype == DType::Int8 ? 0x80 : 0; }

inline uint8_t* bytesOf(Rows rows) { return reinterpret_cast<uint8_t*>(rows.data); }

/// For an operator that ends as ops::ByteResult says.
kernels::ByteLevels byteLevelsOf(const Call& call);

/// The channels' numbers and the output of a node. Scales and zero points are read as each task
/// starts, so they may be computed at run time.
struct IntegerFinish {
  IntegerFinish(const Lowering& lowering, bool kernelAddsResidual);

  Epilogue epilogue;
  kernels::IntegerOutput output;
  kernels::ChannelNumbers numbers;
};

/// Whether the kernels' 32-bit positions can hold the window of a convolution.
bool hasSmallWindow(const Call& call);
kernels::WindowedBytes windowedInput(const Lowering& lowering, size_t channels);

void lowerIntegerDepthwise(Lowering& lowering);

}  // namespace ocellus::cpu
