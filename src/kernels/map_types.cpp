#include "kernels/map_types.h"

#include "kernels/integer_lanes.h"
#include "kernels/map_loops.h"

namespace ocellus::kernels {
namespace {

using namespace simd;

/// Wasm has few instructions for 64-bit lanes, and two of them gain little over one.
template <class Result, class Argument, class Function>
OCELLUS_INLINE void mapAtWidth(const Map& job, const Function& function) {
  if constexpr (sizeof(Argument) == 8) {
    mapElements<Result, Argument>(job, function);
  } else {
    mapLanes<Result, Argument>(job, function);
  }
}

template <class T>
constexpr ComparisonKernels kComparisons{
    [](const Map& job) { mapAtWidth<bool, T>(job, [](auto a, auto b) { return a == b; }); },
    [](const Map& job) { mapAtWidth<bool, T>(job, [](auto a, auto b) { return a < b; }); },
    [](const Map& job) { mapAtWidth<bool, T>(job, [](auto a, auto b) { return a <= b; }); },
};

template <class T, class Bits = std::make_unsigned_t<T>>
constexpr IntegerKernels kIntegers{
    kComparisons<T>,
    [](const Map& job) { mapAtWidth<Bits, Bits>(job, [](auto a, auto b) { return a + b; }); },
    [](const Map& job) { mapAtWidth<Bits, Bits>(job, [](auto a, auto b) { return a - b; }); },
    [](const Map& job) { mapAtWidth<Bits, Bits>(job, [](auto a, auto b) { return a * b; }); },
    [](const Map& job) { mapAtWidth<T, T>(job, [](auto a, auto b) { return b < a ? b : a; }); },
    [](const Map& job) { mapAtWidth<T, T>(job, [](auto a, auto b) { return b > a ? b : a; }); },
    [](const Map& job) {
      mapAtWidth<T, T>(job, [](auto a, auto low, auto high) {
        const auto raised = a < low ? low : a;
        return high < raised ? high : raised;
      });
    },
    [](const Map& job) { mapAtWidth<Bits, Bits>(job, [](auto a, auto b) { return a & b; }); },
};

using Bytes16 = int8_t __attribute__((vector_size(16)));

/// Sixteen bools at a time. `function` gives a mask.
template <class Function>
OCELLUS_INLINE void mapLogic(const Map& shared, const Function& function) {
  const Map job = shared;
  for (size_t row = 0; row < job.rows; ++row) {
    const auto loadAt = [&](const Stream& stream, size_t column) {
      const uint8_t* p = rowOf<bool>(stream, row);
      return as<Bytes16>(stream.step != 0 ? wasm_v128_load(p + column) : wasm_v128_load8_splat(p));
    };
    uint8_t* output = static_cast<uint8_t*>(job.output) + row * job.outputStride;
    for (size_t i = 0; i < job.columns; i += sizeof(Bytes16)) {
      storeBytesUpTo(output + i, as<v128_t>(-function(loadAt(job.arguments[0], i), loadAt(job.arguments[1], i))),
                     job.columns - i);
    }
  }
}

template <class From, class To>
void castLanes(const Map& job) {
  mapLanes<To, From>(job, [](auto lanes) {
    if constexpr (std::is_same_v<To, bool>) {
      return lanes != 0;
    } else if constexpr (std::is_same_v<From, float>) {
      return as<Int4>(wasm_i32x4_trunc_sat_f32x4(as<v128_t>(lanes)));
    } else {
      const Int4 whole = std::is_same_v<From, bool> ? -lanes : lanes;
      return __builtin_convertvector(whole, std::conditional_t<std::is_same_v<To, float>, Float4, Int4>);
    }
  });
}

template <class From, class To>
void castElements(const Map& job) {
  mapElements<To, From>(job, [](From x) { return x; });
}

template <class From>
void castToInt64(const Map& job) {
  mapElements<int64_t, From>(job, [](From x) {
    return x < From{0x1p63} && x >= From{-0x1p63} ? static_cast<int64_t>(x)
                                                  : (x > 0 ? INT64_MAX : (x < 0 ? INT64_MIN : 0));
  });
}

}  // namespace

const ComparisonKernels kFloatComparisons = kComparisons<float>;
const IntegerKernels kInt32Kernels = kIntegers<int32_t>;
const IntegerKernels kInt64Kernels = kIntegers<int64_t>;

MapKernel castKernel(DType from, DType to) {
  using enum DType;
  static constexpr struct {
    DType from;
    DType to;
    MapKernel kernel;
  } kCasts[] = {
      {Bool, Float32, castLanes<bool, float>},          {Bool, Int32, castLanes<bool, int32_t>},
      {Uint8, Float32, castLanes<uint8_t, float>},      {Uint8, Int32, castLanes<uint8_t, int32_t>},
      {Int8, Int32, castLanes<int8_t, int32_t>},        {Int16, Int32, castElements<int16_t, int32_t>},
      {Uint16, Int32, castElements<uint16_t, int32_t>}, {Int32, Bool, castLanes<int32_t, bool>},
      {Int32, Uint8, castLanes<int32_t, uint8_t>},      {Int32, Int8, castLanes<int32_t, uint8_t>},
      {Int32, Int16, castElements<int32_t, uint16_t>},  {Int32, Uint16, castElements<int32_t, uint16_t>},
      {Int32, Float32, castLanes<int32_t, float>},      {Int32, Int64, castElements<int32_t, int64_t>},
      {Int32, Float64, castElements<int32_t, double>},  {Uint32, Int64, castElements<uint32_t, int64_t>},
      {Int64, Bool, castElements<int64_t, bool>},       {Int64, Int32, castElements<int64_t, uint32_t>},
      {Int64, Uint32, castElements<int64_t, uint32_t>}, {Int64, Float32, castElements<int64_t, float>},
      {Int64, Float64, castElements<int64_t, double>},  {Float32, Bool, castLanes<float, bool>},
      {Float32, Int32, castLanes<float, int32_t>},      {Float32, Int64, castToInt64<float>},
      {Float32, Float64, castElements<float, double>},  {Float64, Bool, castElements<double, bool>},
      {Float64, Float32, castElements<double, float>},  {Float64, Int64, castToInt64<double>},
  };
  for (const auto& cast : kCasts) {
    if (cast.from == from && cast.to == to) return cast.kernel;
  }
  return nullptr;
}

MapKernel selectKernel(size_t elementSize) {
  if (elementSize == 4) {
    return [](const Map& job) {
      mapLanes<int32_t, bool, int32_t>(job, [](Int4 mask, Int4 a, Int4 b) { return (a & mask) | (b & ~mask); });
    };
  }
  if (elementSize != 8) return nullptr;
  return [](const Map& job) {
    mapElements<uint64_t, bool, uint64_t>(job,
                                          [](bool holds, uint64_t a, uint64_t b) { return b ^ ((a ^ b) * holds); });
  };
}

void mapIsNan(const Map& job) {
  mapLanes<bool, float>(job, [](Float4 x) { return x != x; });
}
void mapIsInf(const Map& job) {
  mapLanes<bool, float>(job, [infinity = constant(__builtin_inff())](Float4 x) { return abs(x) == infinity; });
}

void mapNot(const Map& job) {
  Map twice = job;
  twice.arguments[1] = job.arguments[0];
  mapLogic(twice, [](Bytes16 a, Bytes16 /*same*/) { return a == 0; });
}
void mapAnd(const Map& job) {
  mapLogic(job, [](Bytes16 a, Bytes16 b) { return ~((a == 0) | (b == 0)); });
}
void mapOr(const Map& job) {
  mapLogic(job, [](Bytes16 a, Bytes16 b) { return (a | b) != 0; });
}
void mapXor(const Map& job) {
  mapLogic(job, [](Bytes16 a, Bytes16 b) { return (a == 0) ^ (b == 0); });
}

void mapFloatsWith(const Map& job, double (*function)(double, double, double)) { mapElements<float>(job, function); }
void mapDoublesWith(const Map& job, double (*function)(double, double, double)) { mapElements<double>(job, function); }
void mapInt64With(const Map& job, int64_t (*function)(int64_t, int64_t, int64_t)) {
  mapElements<int64_t>(job, function);
}

}  // namespace ocellus::kernels
