// Pieces of WGSL that many kernels need.
#pragma once

#include "backend/webgpu/functions.h"
#include "backend/webgpu/kernel.h"

namespace ocellus::webgpu {

/// Fills the code, and spells what lies between backticks once for each lane, with commas between
/// and the lane's number for `#`. Loops over lanes would index vectors at run time.
std::string withLanes(Shader& shader, std::string_view code, Parameters parameters);

/// For Kernel::define: adds `fn NAME_four(row, column)` with a body as for `withLanes`.
void defineFour(Shader& shader, const Node& node, const std::string& name, std::string_view body,
                Parameters parameters);

/// The offset, under the strides, of the position with this row-major ordinal in the extent.
std::string offsetOf(Shader& shader, std::string_view ordinal, Shape extent, Dims strides);

/// A number that is a uniform.
std::string uniformOf(Shader& shader, Scalar number, DType dtype);
std::string castOf(Shader& shader, std::string code, DType from, DType to);
/// A function of two arguments whose result has their type.
std::string combined(Shader& shader, Function function, std::string first, std::string second, DType dtype);
/// A bool, which is told from the bits.
std::string isNanOf(std::string_view real);

/// Gives the name of `fn (ordinal)`. The value may be inlined, and then each call counts as four reads.
std::string readElements(Shader& shader, ValueId value);
/// The same for whole numbers of any type, which come as i32, saturated to ±2^30.
std::string readIndices(Shader& shader, ValueId value);

/// Adds `fn exact_divide(a: f32, b: f32)`, which rounds as the CPU does; WGSL's `/` may be off by 2.5 ulp.
void addExactDivide(Shader& shader);
/// Gives the name of `fn (f32) -> f32`, an identity across which no compiler can fuse or reorder arithmetic.
std::string defineRounded(Shader& shader);

/// How often a kernel reads each element of an input, if it reads so many for each of its output.
double readsPerElement(const Call& call, size_t input, double readsPerOutput = 1);

/// For the fields of Kernel.
template <const Operator& kOperator>
bool isCallOf(const Call& call) {
  return call.op == &kOperator;
}
template <int kLoads>
double costOfLoads(const Call& /*call*/) {
  return kLoads;
}
template <int kTimes>
double readsFirstInput(const Call& /*call*/, size_t input) {
  return input == 0 ? kTimes : 0;
}

}  // namespace ocellus::webgpu
