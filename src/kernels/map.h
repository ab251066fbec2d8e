// Elementwise functions over a block of rows.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ocellus::kernels {

/// An argument. With `step` 0 each row is one value, stored four times over; otherwise it is 4.
struct Stream {
  const float* data;
  size_t rowStride;
  size_t step;
};

/// The output may be one of the arguments.
struct Map {
  Stream arguments[3];
  float* output;
  size_t outputStride;
  size_t rows;
  size_t columns;
};

using MapKernel = void (*)(const Map&);

void mapAbs(const Map& job);
void mapNegate(const Map& job);
void mapFloor(const Map& job);
void mapRoundHalfEven(const Map& job);
void mapRoundHalfAway(const Map& job);
void mapSqrt(const Map& job);
void mapRsqrt(const Map& job);
void mapExp(const Map& job);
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
void mapMinimum(const Map& job);
void mapMaximum(const Map& job);
void mapPrelu(const Map& job);
void mapClamp(const Map& job);
void mapMultiplyAdd(const Map& job);

/// For the functions that have no vector form.
void mapScalar(const Map& job, size_t arity, double (*function)(double, double, double));

/// Stores each of `count` values four times over, to make a Stream of step 0.
void splatEach(const float* values, size_t stride, size_t count, float* output);

void bytesToFloats(const uint8_t* bytes, bool isSigned, size_t count, float* output);
/// Truncates toward zero and keeps the low byte, whether that is signed or not.
void floatsToBytes(const float* values, size_t count, uint8_t* output);

}  // namespace ocellus::kernels
