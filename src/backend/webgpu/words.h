// How tensors lie on the device. WGSL has nothing narrower than 32 bits that single threads can
// write, so bytes, 16-bit integers and truths take an i32 each. An int64 is a vec2u, low word first.
#pragma once

#include "tensor/tensor.h"

namespace ocellus::webgpu {

/// Float64, Uint32 and Uint64 stay on the CPU.
bool isOnDevice(DType dtype);
/// Float32, Int32 or Int64.
DType wordType(DType dtype);
int64_t deviceBytes(const Tensor& tensor);

/// The WGSL type of one element, and of four. Both kinds of four are made with `Type(a, b, c, d)`
/// and read with `[lane]`.
std::string_view wgslType(DType dtype);
std::string_view wgslTypeOfFour(DType dtype);

/// Between a tensor and one of its word type, in either direction.
void convertWords(const Tensor& from, const Tensor& to);

/// Rounds to the nearest, and saturates.
uint16_t floatToHalf(float value);

}  // namespace ocellus::webgpu
