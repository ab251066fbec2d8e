// Functions, running totals, matrices and random numbers, against values from tables or worked out by hand.
#include <cmath>

#include "ops/bit_cast.h"
#include "ops/einsum.h"
#include "ops/elementwise.h"
#include "ops/linear_algebra.h"
#include "ops/matmul.h"
#include "ops/random.h"
#include "ops/reduction.h"
#include "ops/reference_fixture.h"

namespace ocellus::test {
namespace {

using namespace ops;
using enum DType;
using enum ErrorCode;
using enum Function;
using Math = ReferenceFixture;

TEST_F(Math, Transcendentals) {
  const std::pair<Function, double> ofAHalf[] = {
      {Tan, 0.5463025},  {Asin, 0.5235988},  {Acos, 1.0471976},  {Atan, 0.4636476},  {Sinh, 0.5210953},
      {Cosh, 1.1276260}, {Asinh, 0.4812118}, {Atanh, 0.5493061}, {Expm1, 0.6487213}, {Log1p, 0.4054651},
  };
  for (const auto& [function, expected] : ofAHalf) {
    EXPECT_TRUE(is(apply(b, function, {b.scalar(0.5)}), {}, {expected})) << infoOf(function).name;
  }
  EXPECT_TRUE(is(apply(b, Acosh, {b.scalar(2)}), {}, {1.3169579}));
  EXPECT_TRUE(is(applyScalar(b, Atan2, b.scalar(1), -1), {}, {2.3561945}));
  const ValueId odd = given({3}, {NAN, -INFINITY, 1});
  EXPECT_TRUE(is(apply(b, IsNan, {odd}), {3}, {1, 0, 0}, Bool));
  EXPECT_TRUE(is(apply(b, IsInf, {odd}), {3}, {0, 1, 0}, Bool));
}

TEST_F(Math, RoundingToSixteenBits) {
  const auto rounded = [&](Function function, const std::vector<double>& values) {
    return valuesOf(b.tensor(apply(b, function, {given({std::ssize(values)}, values)})));
  };
  EXPECT_EQ(rounded(RoundToFloat16, {2049, 2051, 65519, -65520, 0x1p-25, 0x3p-25}),
            (std::vector<double>{2048, 2052, 65504, -INFINITY, 0, 0x1p-23}));
  EXPECT_EQ(rounded(RoundToBfloat16, {257, 259, 3.4e38}), (std::vector<double>{256, 260, INFINITY}));
}

TEST_F(Math, Bits) {
  const ValueId x = given({4}, {-8, -8, 64, 5}, Int8);
  const ValueId counts = given({4}, {1, 9, 1, -1}, Int8);
  EXPECT_TRUE(is(apply(b, ShiftRight, {x, counts}), {4}, {-4, -1, 32, 0}, Int8));
  EXPECT_TRUE(is(apply(b, ShiftLeft, {x, counts}), {4}, {-16, 0, -128, 0}, Int8));
  EXPECT_TRUE(is(apply(b, BitwiseXor, {x, counts}), {4}, {-7, -15, 65, -6}, Int8));
  EXPECT_TRUE(is(apply(b, BitwiseNot, {given({1}, {5}, Uint8)}), {1}, {250}, Uint8));
  EXPECT_TRUE(failsWith(Unsupported, "float32", [&] { applyScalar(b, BitwiseOr, b.scalar(1), 1); }));
  EXPECT_TRUE(is(bitCast(b, b.scalar(1), Uint8), {4}, {0, 0, 128, 63}, Uint8));
  EXPECT_TRUE(is(bitCast(b, given({1, 2}, {1, 2}, Uint8), Int16), {1}, {513}, Int16));
  EXPECT_TRUE(failsWith(InvalidModel, "cannot read", [&] { bitCast(b, x, Int64); }));
}

TEST_F(Math, TheUpperHalfOfUint64IsPositive) {
  const ValueId x = cast(b, given({2}, {0x3p62, 2}, Float64), Uint64);
  const auto real = [&](ValueId value) { return cast(b, value, Float64); };
  EXPECT_TRUE(is(real(applyScalar(b, Divide, x, 2)), {2}, {0x3p61, 1}, Float64));
  EXPECT_TRUE(is(real(applyScalar(b, ShiftRight, x, 62)), {2}, {3, 0}, Float64));
  EXPECT_TRUE(is(applyScalar(b, Less, x, 3), {2}, {0, 1}, Bool));
  EXPECT_TRUE(is(real(reduce(b, x, Reduction::Max, {0}, false)), {}, {0x3p62}, Float64));
  EXPECT_TRUE(is(real(reduce(b, x, Reduction::Min, {0}, false)), {}, {2}, Float64));
  EXPECT_TRUE(is(argReduce(b, x, Reduction::Min, 0, false), {}, {1}, Int64));
}

TEST_F(Math, RunningTotals) {
  const ValueId x = given({3, 2}, {1, 2, 3, 4, 5, 6}, Int32);
  EXPECT_TRUE(is(cumulate(b, x, Add, 0), {3, 2}, {1, 2, 4, 6, 9, 12}, Int32));
  EXPECT_TRUE(is(cumulate(b, x, Multiply, 0, true, true), {3, 2}, {15, 24, 5, 6, 1, 1}, Int32));
  EXPECT_TRUE(
      is(cumulate(b, given({4}, {-INFINITY, 900, 900, NAN}), LogAddExp, 0), {4}, {-INFINITY, 900, 900.693147, NAN}));
}

TEST_F(Math, Matrices) {
  EXPECT_TRUE(is(determinant(b, given({2, 2, 2}, {0, 2, 3, 4, 0, 1, 0, 5})), {2}, {-6, 0}));
  EXPECT_TRUE(is(determinant(b, given({3, 3}, {6, 1, 1, 4, -2, 5, 2, 8, 7})), {}, {-306}));
  EXPECT_TRUE(is(matMul(b, given({2, 2}, {1, 2, 3, 4}, Int64), given({2}, {10, -1}, Int64)), {2}, {8, 26}, Int64));
}

TEST_F(Math, Einsum) {
  const ValueId square = given({2, 2}, {1, 2, 3, 4});
  const ValueId vector = given({2}, {1, 10});
  EXPECT_TRUE(is(einsum(b, "ji", {square}), {2, 2}, {1, 3, 2, 4}));
  EXPECT_TRUE(is(einsum(b, "ii", {square}), {}, {5}));
  EXPECT_TRUE(is(einsum(b, "...ii -> ...i", {counted({2, 2, 2})}), {2, 2}, {0, 3, 4, 7}));
  EXPECT_TRUE(is(einsum(b, "ij,kj->ki", {square, counted({3, 2})}), {3, 2}, {2, 4, 8, 18, 14, 32}));
  EXPECT_TRUE(is(einsum(b, "i,ij,j", {vector, square, vector}), {}, {451}));
  EXPECT_TRUE(is(einsum(b, "i,j", {vector, vector}), {2, 2}, {1, 10, 10, 100}));
  EXPECT_TRUE(is(einsum(b, "...j,...j->...", {counted({2, 1, 2}), square}), {2, 2}, {2, 4, 8, 18}));
  for (const char* equation : {"ijk", "i.j", "ij->k", "ij->ii", "ij,j"}) {
    EXPECT_TRUE(failsWith(InvalidModel, "the ", [&] { einsum(b, equation, {square}); })) << equation;
  }
}

TEST_F(Math, RandomNumbersHaveTheirMoments) {
  const ValueId count = b.list({20'000});
  graph.outputs = {randomUniform(b, count, 1), randomNormal(b, count, 2, Float64),
                   multinomial(b, given({1, 3}, {100, -INFINITY, 100 + std::log(3)}), count, 3)};
  const Tensors outputs = runOn(*sessionOf(graph), {});
  const auto moment = [&](size_t output, int power) {
    double sum = 0;
    for (const double value : valuesOf(outputs[output])) sum += std::pow(value, power);
    return sum / 20'000;
  };
  EXPECT_NEAR(moment(0, 1), 0.5, 0.01);
  EXPECT_NEAR(moment(0, 2), 1.0 / 3, 0.01);
  EXPECT_NEAR(moment(1, 1), 0, 0.03);
  EXPECT_NEAR(moment(1, 2), 1, 0.04);
  EXPECT_NEAR(moment(1, 4), 3, 0.3);
  EXPECT_NEAR(moment(2, 1), 1.5, 0.03);
  EXPECT_EQ(moment(2, 2), 2 * moment(2, 1));
}

TEST_F(Math, OnlySeededNumbersRepeatAfterAReset) {
  const ValueId shape = b.list({8});
  graph.outputs = {randomUniform(b, shape, 7), randomUniform(b, shape, {}), randomUniform(b, shape, {})};
  const auto session = sessionOf(graph);
  const Tensors first = runOn(*session, {});
  EXPECT_FALSE(hasSameBits(first[1], first[2]));
  EXPECT_FALSE(hasSameBits(runOn(*session, {})[0], first[0]));
  session->reset();
  const Tensors again = runOn(*session, {});
  EXPECT_TRUE(hasSameBits(again[0], first[0]));
  EXPECT_FALSE(hasSameBits(again[1], first[1]));
}

}  // namespace
}  // namespace ocellus::test
