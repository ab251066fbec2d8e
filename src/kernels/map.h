// Elementwise functions over a block of rows. Those declared here are on float32.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ocellus::kernels {

/// An argument. Strides count elements. With `step` 0 each row is one value, stored four times over; otherwise it is 4.
struct Stream {
  const void* data;
  size_t rowStride;
  size_t step;
};

/// The output may be one of the arguments.
struct Map {
  Stream arguments[3];
  void* output;
  size_t outputStride;
  size_t rows;
  size_t columns;
};

using MapKernel = void (*)(const Map&);

void mapAbs(const Map& job);
void mapNegate(const Map& job);
void mapSign(const Map& job);
void mapFloor(const Map& job);
void mapCeil(const Map& job);
void mapRoundHalfEven(const Map& job);
void mapRoundHalfAway(const Map& job);
void mapRoundToFloat16(const Map& job);
void mapRoundToBfloat16(const Map& job);
void mapSqrt(const Map& job);
void mapRsqrt(const Map& job);
void mapExp(const Map& job);
void mapLog(const Map& job);
void mapSin(const Map& job);
void mapCos(const Map& job);
void mapTan(const Map& job);
void mapAtan(const Map& job);
void mapSoftplus(const Map& job);
void mapTanh(const Map& job);
void mapSigmoid(const Map& job);
void mapErf(const Map& job);
void mapGelu(const Map& job);
void mapGeluTanh(const Map& job);
void mapSilu(const Map& job);
void mapHardSwish(const Map& job);
void mapAdd(const Map& job);
void mapSubtract(const Map& job);
void mapMultiply(const Map& job);
void mapDivide(const Map& job);
void mapPower(const Map& job);
void mapMinimum(const Map& job);
void mapMaximum(const Map& job);
void mapPrelu(const Map& job);
void mapClamp(const Map& job);
void mapMultiplyAdd(const Map& job);

/// Stores each of `count` elements four times over, to make a Stream of step 0.
void splatEach(const void* elements, size_t elementSize, size_t stride, size_t count, void* output);

}  // namespace ocellus::kernels
