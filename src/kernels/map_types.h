// Elementwise kernels whose arguments or results are not all float32.
#pragma once

#include "kernels/map.h"
#include "tensor/dtype.h"

namespace ocellus::kernels {

/// Null for a pair of types that has no kernel.
MapKernel castKernel(DType from, DType to);
/// For a bool condition and choices of this size; null if there is no kernel.
MapKernel selectKernel(size_t elementSize);

/// The results are bools.
struct ComparisonKernels {
  MapKernel equal;
  MapKernel less;
  MapKernel lessEqual;
};

/// Results wrap.
struct IntegerKernels {
  ComparisonKernels comparisons;
  MapKernel add;
  MapKernel subtract;
  MapKernel multiply;
  MapKernel minimum;
  MapKernel maximum;
  MapKernel clamp;
  MapKernel bitwiseAnd;
};

extern const ComparisonKernels kFloatComparisons;
extern const IntegerKernels kInt32Kernels;
extern const IntegerKernels kInt64Kernels;

/// From floats to bools.
void mapIsNan(const Map& job);
void mapIsInf(const Map& job);

/// On bools.
void mapNot(const Map& job);
void mapAnd(const Map& job);
void mapOr(const Map& job);
void mapXor(const Map& job);

/// For the functions that have no kernel of their own. All three arguments must be readable.
void mapFloatsWith(const Map& job, double (*function)(double, double, double));
void mapDoublesWith(const Map& job, double (*function)(double, double, double));
void mapInt64With(const Map& job, int64_t (*function)(int64_t, int64_t, int64_t));

}  // namespace ocellus::kernels
