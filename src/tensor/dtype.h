#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace ocellus {

/// Element types. Importers widen float16 and bfloat16 to Float32.
enum class DType : uint8_t { Float32, Float64, Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64, Bool };

size_t elementSize(DType dtype);
std::string_view dtypeName(DType dtype);
void appendText(std::string& out, DType dtype);

inline bool isFloat(DType dtype) { return dtype == DType::Float32 || dtype == DType::Float64; }
inline bool isByte(DType dtype) { return dtype == DType::Uint8 || dtype == DType::Int8; }
inline bool isInteger(DType dtype) { return !isFloat(dtype) && dtype != DType::Bool; }

/// An element widened for reference code, which computes in two types instead of eleven.
/// Float types use `real`; all others use `integer`.
struct Scalar {
  double real = 0;
  int64_t integer = 0;
};

Scalar loadScalar(DType dtype, const void* data, size_t index);
/// Narrows as C does: floats round and integers wrap. Bool is `integer != 0`.
void storeScalar(DType dtype, void* data, size_t index, Scalar value);
/// A cast. Floats truncate toward zero and saturate: to Int32 on the way to a narrower type, and to Int64 on
/// the way to an unsigned one that is not. Integers wrap.
Scalar convertScalar(Scalar value, DType from, DType to);
bool isLess(DType dtype, Scalar a, Scalar b);

}  // namespace ocellus
