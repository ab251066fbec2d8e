// The reference code and the shape rules, against values worked out by hand.
#include <cmath>

#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/pad.h"
#include "ops/pool.h"
#include "ops/reduction.h"
#include "ops/reference_fixture.h"
#include "ops/resize.h"
#include "ops/state.h"
#include "ops/view.h"

namespace ocellus::test {
namespace {

using namespace ops;
using enum DType;
using enum ErrorCode;
using Primitives = ReferenceFixture;

TEST_F(Primitives, UnaryFunctions) {
  using enum Function;
  const struct {
    Function function;
    double x, expected;
  } cases[] = {
      {Abs, -2, 2},
      {Negate, 2, -2},
      {Sign, -0.5, -1},
      {Floor, -1.5, -2},
      {Ceil, -1.5, -1},
      {RoundHalfEven, 2.5, 2},
      {RoundHalfAway, -2.5, -3},
      {Sqrt, 9, 3},
      {Rsqrt, 4, 0.5},
      {Exp, 1, 2.7182818},
      {Log, 2, 0.6931472},
      {Sin, 1, 0.8414710},
      {Cos, 1, 0.5403023},
      {Tanh, 1, 0.7615942},
      {Sigmoid, 1, 0.7310586},
      {Erf, 1, 0.8427008},
      {Softplus, 1, 1.3132617},
      {Softplus, 1000, 1000},
      {Gelu, 1, 0.8413447},
      {GeluTanh, 1, 0.8411920},
      {Silu, 2, 1.7615942},
      {HardSwish, 1.5, 1.125},
      {HardSwish, -4, 0},
  };
  for (const auto& c : cases)
    EXPECT_TRUE(is(apply(b, c.function, {b.scalar(c.x)}), {}, {c.expected})) << infoOf(c.function).name;
}

TEST_F(Primitives, BinaryFunctionsOnFloatsAndIntegers) {
  using enum Function;
  const struct {
    Function function;
    double real, integer;
  } cases[] = {
      {Add, -5, -5},         {Subtract, -9, -9},  {Multiply, -14, -14}, {Divide, -3.5, -3},
      {FloorDivide, -4, -4}, {FloorModulo, 1, 1}, {Remainder, -1, -1},  {Power, 49, 49},
      {Minimum, -7, -7},     {Maximum, 2, 2},     {Prelu, -14, -14},    {Equal, 0, 0},
      {Less, 1, 1},          {LessEqual, 1, 1},   {And, 1, 1},          {Or, 1, 1},
  };
  for (const auto& c : cases) {
    for (const DType dtype : {Float32, Int32}) {
      const FunctionInfo& info = infoOf(c.function);
      EXPECT_TRUE(is(applyScalar(b, c.function, b.scalar(-7, dtype), 2), {}, {dtype == Int32 ? c.integer : c.real},
                     info.isPredicate ? Bool : dtype))
          << info.name;
    }
  }
}

TEST_F(Primitives, IntegerArithmeticNeverTraps) {
  EXPECT_TRUE(is(applyScalar(b, Function::Divide, b.scalar(5, Int32), 0), {}, {0}, Int32));
  EXPECT_EQ(b.tensor(applyScalar(b, Function::Divide, b.list({INT64_MIN}), -1)).integer(0), INT64_MIN);
  EXPECT_TRUE(is(applyScalar(b, Function::Add, b.scalar(200, Uint8), 100), {}, {44}, Uint8));
}

TEST_F(Primitives, ElementwiseBroadcastsAndChecksTypes) {
  const ValueId condition = given({2, 1}, {1, 0}, Bool);
  EXPECT_TRUE(is(apply(b, Function::Select, {condition, counted({2}), b.scalar(9)}), {2, 2}, {0, 1, 9, 9}));
  EXPECT_TRUE(is(clamp(b, given({4}, {-3, 0.5, 3, NAN}), 0, 1), {4}, {0, 0.5, 1, NAN}));
  EXPECT_TRUE(is(cast(b, given({2}, {-1.75, 2.5}), Int64), {2}, {-1, 2}, Int64));
  EXPECT_TRUE(
      failsWith(InvalidModel, "different types", [&] { apply(b, Function::Add, {counted({1}), b.list({1})}); }));
  EXPECT_TRUE(failsWith(Unsupported, "int64", [&] { apply(b, Function::Sqrt, {b.list({4})}); }));
}

TEST_F(Primitives, Conv) {
  const ValueId x = counted({1, 3, 3, 1});
  const ValueId weight = given({1, 2, 2, 1}, {1, 10, 100, 1000});
  EXPECT_TRUE(is(conv(b, x, weight, given({1}, {0.5}), {}, 1), {1, 2, 2, 1}, {4310.5, 5421.5, 7643.5, 8754.5}));
  EXPECT_TRUE(is(conv(b, x, weight, kNone, {.dilations = {2, 2}}, 1), {1, 1, 1, 1}, {8620}));
  EXPECT_TRUE(is(conv(b, x, weight, kNone, {.strides = {2, 2}, .padding = Padding::SameUpper}, 1), {1, 2, 2, 1},
                 {4310, 502, 76, 8}));
  EXPECT_TRUE(is(conv(b, x, weight, kNone, {.strides = {2, 2}, .padding = Padding::SameLower}, 1), {1, 2, 2, 1},
                 {0, 2100, 6030, 8754}));
  EXPECT_TRUE(is(conv(b, x, weight, kNone, {.strides = {3, 3}, .before = {0, 1}}, 1), {1, 1, 1, 1}, {3000}));
  EXPECT_TRUE(
      is(conv(b, counted({1, 1, 1, 4}), given({2, 1, 1, 2}, {1, 2, 3, 4}), kNone, {}, 2), {1, 1, 1, 2}, {2, 18}));
  EXPECT_TRUE(failsWith(InvalidModel, "channels", [&] { conv(b, counted({1, 2, 2, 3}), weight, kNone, {}, 1); }));
  EXPECT_TRUE(failsWith(InvalidModel, "does not fit", [&] { conv(b, counted({1, 1, 1, 1}), weight, kNone, {}, 1); }));
  EXPECT_EQ(b.shape(conv(b, open({1, kUnknown, 5, 1}), weight, kNone, {}, 1)), (Shape{1, kUnknown, 4, 1}));
}

TEST_F(Primitives, ConvTranspose) {
  const ValueId x = given({1, 1, 2, 1}, {1, 10});
  const ValueId weight = given({1, 1, 3, 1}, {1, 2, 3});
  const auto spread = [&](Padding padding, ValueId size, const Dims& extra) {
    return convTranspose(b, x, weight, kNone, {.strides = {1, 2}, .padding = padding}, 1, size, extra);
  };
  EXPECT_TRUE(is(spread(Padding::Explicit, kNone, {0, 1}), {1, 1, 6, 1}, {1, 2, 13, 20, 30, 0}));
  EXPECT_TRUE(is(spread(Padding::SameUpper, kNone, {0, 0}), {1, 1, 4, 1}, {1, 2, 13, 20}));
  EXPECT_TRUE(is(spread(Padding::SameLower, kNone, {0, 0}), {1, 1, 4, 1}, {2, 13, 20, 30}));
  EXPECT_TRUE(is(spread(Padding::SameUpper, b.list({1, 3}), {0, 0}), {1, 1, 3, 1}, {2, 13, 20}));
}

TEST_F(Primitives, MatMul) {
  const ValueId square = given({2, 2}, {1, 2, 3, 4});
  EXPECT_TRUE(is(matMul(b, square, square), {2, 2}, {7, 10, 15, 22}));
  EXPECT_TRUE(is(matMul(b, square, square, given({2}, {100, 200}), true), {2, 2}, {105, 211, 111, 225}));
  EXPECT_TRUE(is(matMul(b, counted({2, 1, 2}), square), {2, 1, 2}, {3, 4, 11, 16}));
  EXPECT_TRUE(is(matMul(b, square, given({2}, {1, 10})), {2}, {21, 43}));
  EXPECT_TRUE(is(matMul(b, counted({3}), counted({3})), {}, {5}));
  EXPECT_TRUE(failsWith(InvalidModel, "inner sizes", [&] { matMul(b, square, counted({3, 2})); }));
}

TEST_F(Primitives, Pool) {
  const ValueId x = given({1, 1, 4, 1}, {-3, -6, -9, -12});
  const Window window{.strides = {1, 2}, .before = {0, 1}, .after = {0, 1}};
  const auto over = [&](PoolKind kind, Rounding rounding) { return pool(b, x, {kind, {1, 3}, window, rounding}); };
  EXPECT_TRUE(is(over(PoolKind::Max, Rounding::Floor), {1, 1, 2, 1}, {-3, -6}));
  EXPECT_TRUE(is(over(PoolKind::Average, Rounding::Ceil), {1, 1, 3, 1}, {-4.5, -9, -12}));
  EXPECT_TRUE(is(over(PoolKind::AverageWithPadding, Rounding::Ceil), {1, 1, 3, 1}, {-3, -9, -6}));
  EXPECT_TRUE(
      is(pool(b, x, {PoolKind::Max, {1, 1}, {.strides = {1, 2}}, Rounding::CeilInside}), {1, 1, 2, 1}, {-3, -9}));
  EXPECT_TRUE(is(pool(b, x, {PoolKind::Average, {7, 7}, {}, Rounding::Floor, true}), {1, 1, 1, 1}, {-7.5}));
}

TEST_F(Primitives, Reduce) {
  const ValueId x = given({2, 3}, {1, 2, 3, 4, 5, 6});
  EXPECT_TRUE(is(reduce(b, x, Reduction::Sum, {0}, true), {1, 3}, {5, 7, 9}));
  EXPECT_TRUE(is(reduce(b, x, Reduction::Mean, {-1}, false), {2}, {2, 5}));
  EXPECT_TRUE(is(reduce(b, x, Reduction::Product, {1, 0}, false), {}, {720}));
  EXPECT_TRUE(is(reduce(b, x, Reduction::Max, {1}, false), {2}, {3, 6}));
  EXPECT_TRUE(is(reduce(b, cast(b, x, Uint8), Reduction::Min, {1}, false), {2}, {1, 4}, Uint8));
  EXPECT_TRUE(is(reduce(b, counted({0}), Reduction::Max, {0}, false), {}, {-INFINITY}));
  EXPECT_TRUE(is(reduce(b, given({0}, {}, Int8), Reduction::Min, {0}, false), {}, {127}, Int8));
}

TEST_F(Primitives, ArgReduceAndSoftmax) {
  const ValueId x = given({2, 3}, {5, 1, 5, 2, 7, 2});
  EXPECT_TRUE(is(argReduce(b, x, Reduction::Max, 1, false), {2}, {0, 1}, Int64));
  EXPECT_TRUE(is(argReduce(b, x, Reduction::Max, 1, true, true), {2, 1}, {2, 1}, Int64));
  EXPECT_TRUE(is(argReduce(b, x, Reduction::Min, 0, false), {3}, {1, 0, 1}, Int64));
  EXPECT_TRUE(is(softmax(b, given({2, 2}, {0, 1000, std::log(3.0), 1000}), 0), {2, 2}, {0.25, 0.5, 0.75, 0.5}));
}

TEST_F(Primitives, ResizeByEachRule) {
  using enum Coordinates;
  using enum Sampling;
  const struct {
    ResizeOptions options;
    std::vector<double> expected;
  } cases[] = {
      {{Linear, Asymmetric}, {0, 6, 12, 12}},
      {{Linear, HalfPixel}, {0, 3, 9, 12}},
      {{Linear, AlignCorners}, {0, 4, 8, 12}},
      {{Linear, PixelCentre}, {3, 9, 12, 12}},
      {{Linear, HalfPixel}, {6}},
      {{Linear, HalfPixelOrZero}, {0}},
      {{Floor, Asymmetric}, {0, 0, 12, 12}},
      {{Ceil, Asymmetric}, {0, 12, 12, 12}},
      {{RoundHalfDown, Asymmetric}, {0, 0, 12, 12}},
      {{RoundHalfUp, Asymmetric}, {0, 12, 12, 12}},
      // Halfway, the four weights are (-1, 9, 9, -1) / 16.
      {{Cubic, Asymmetric, -0.5}, {0, 6, 12, 12.75}},
  };
  for (const auto& c : cases) {
    const Shape size{std::ssize(c.expected)};
    EXPECT_TRUE(is(resize(b, given({2}, {0, 12}), {0}, b.list(size), c.options), size, c.expected)) << &c - cases;
  }
}

TEST_F(Primitives, ResizeByAFactorFindsWholePositions) {
  const ValueId result = resize(b, counted({20}), {0}, given({1}, {1.1}), {Sampling::Floor, Coordinates::Asymmetric});
  EXPECT_EQ(b.shape(result), (Shape{22}));
  EXPECT_EQ(b.tensor(result).at({11}), 10);
}

TEST_F(Primitives, Pad) {
  const auto padded = [&](int64_t before, int64_t after, PadMode mode) {
    return pad(b, given({3}, {1, 2, 3}), {0}, b.list({before}), b.list({after}), mode, b.scalar(9));
  };
  EXPECT_TRUE(is(padded(2, 1, PadMode::Constant), {6}, {9, 9, 1, 2, 3, 9}));
  EXPECT_TRUE(is(padded(-1, 1, PadMode::Constant), {3}, {2, 3, 9}));
  EXPECT_TRUE(is(padded(2, 1, PadMode::Reflect), {6}, {3, 2, 1, 2, 3, 2}));
  EXPECT_TRUE(is(padded(2, 1, PadMode::Symmetric), {6}, {2, 1, 1, 2, 3, 3}));
  EXPECT_TRUE(is(padded(2, 1, PadMode::Edge), {6}, {1, 1, 1, 2, 3, 3}));
  EXPECT_TRUE(is(pad(b, counted({2, 2}), {0, 1}, b.list({1, 0}), b.list({0, 1}), PadMode::Reflect, kNone), {3, 3},
                 {2, 3, 2, 0, 1, 0, 2, 3, 2}));
  EXPECT_TRUE(is(padded(5, 4, PadMode::Reflect), {12}, {2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3}));
  EXPECT_TRUE(is(padded(4, 4, PadMode::Symmetric), {11}, {3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1}));
  EXPECT_TRUE(is(padded(4, 1, PadMode::Wrap), {8}, {3, 1, 2, 3, 1, 2, 3, 1}));
  EXPECT_TRUE(is(padded(-1, 3, PadMode::Reflect), {5}, {2, 3, 2, 3, 2}));
  EXPECT_TRUE(is(padded(2, -2, PadMode::Reflect), {3}, {1, 1, 1}));
  EXPECT_TRUE(failsWith(InvalidModel, "nothing to pad with", [&] { padded(-3, 1, PadMode::Edge); }));
  EXPECT_TRUE(failsWith(LimitExceeded, "too often", [&] { padded(0, 250'000, PadMode::Wrap); }));
}

TEST_F(Primitives, Movement) {
  const ValueId x = counted({2, 3});
  EXPECT_TRUE(is(transpose(b, x, {1, 0}), {3, 2}, {0, 3, 1, 4, 2, 5}));
  EXPECT_TRUE(is(sliceAxis(b, x, 1, -2, INT64_MAX), {2, 2}, {1, 2, 4, 5}));
  EXPECT_TRUE(is(sliceAxis(b, x, 1, 2, 1), {2, 0}, {}));
  EXPECT_TRUE(is(slice(b, x, {-1}, b.list({9}), b.list({INT64_MIN}), b.list({-2})), {2, 2}, {2, 0, 5, 3}));
  EXPECT_TRUE(is(concat(b, {counted({2, 1}), counted({2, 0}), x}, 1), {2, 4}, {0, 0, 1, 2, 1, 3, 4, 5}));
  EXPECT_TRUE(is(expand(b, counted({2, 1}), b.list({1, 1, 2})), {1, 2, 2}, {0, 0, 1, 1}));
  EXPECT_TRUE(is(tile(b, counted({1, 2}), b.list({2, 2})), {2, 4}, {0, 1, 0, 1, 0, 1, 0, 1}));
  EXPECT_TRUE(failsWith(InvalidModel, "twice", [&] { transpose(b, x, {1, 1}); }));
  EXPECT_TRUE(
      failsWith(Unsupported, "many axes", [&] { tile(b, counted(Shape::filled(5, 2)), b.list(Dims::filled(5, 2))); }));
}

TEST_F(Primitives, Views) {
  const ValueId x = counted({2, 1, 3});
  EXPECT_TRUE(is(reshapeTo(b, x, {-1, 2}), {3, 2}, {0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(b.shape(reshape(b, x, b.list({0, -1}), ZeroSize::CopiesInput)), (Shape{2, 3}));
  EXPECT_EQ(b.shape(squeeze(b, x, {-2})), (Shape{2, 3}));
  EXPECT_EQ(b.shape(unsqueeze(b, x, {-1, 0})), (Shape{1, 2, 1, 3, 1}));
  EXPECT_EQ(b.shape(reshape(b, x, open({2}, Int64))), (Shape{kUnknown, kUnknown}));
  EXPECT_TRUE(failsWith(InvalidModel, "cannot reshape", [&] { reshapeTo(b, x, {4, -1}); }));
  EXPECT_TRUE(failsWith(InvalidModel, "cannot squeeze", [&] { squeeze(b, x, {0}); }));
}

TEST_F(Primitives, Indexing) {
  EXPECT_TRUE(is(shapeOf(b, open({4, 5})), {2}, {4, 5}, Int64));
  EXPECT_TRUE(is(gather(b, counted({2, 3}), given({1, 2}, {-1, 0}, Int32), 1), {2, 1, 2}, {2, 0, 5, 3}));
  EXPECT_TRUE(failsWith(InvalidInput, "index 3", [&] { gather(b, counted({3}), b.list({3}), 0); }));
  EXPECT_TRUE(is(range(b, b.list({7}), b.list({0}), b.list({-3})), {3}, {7, 4, 1}, Int64));
  EXPECT_TRUE(is(range(b, b.scalar(0), b.scalar(0.3), b.scalar(0.1)), {3}, {0, 0.1, 0.2}));
}

TEST_F(Primitives, AReadKeepsWhatTheVariableHeldBeforeAnAssignment) {
  const ValueId variable = b.variable(tensorOf({1}, {5}));
  const ValueId before = readVariable(b, variable);
  assignVariable(b, variable, open({1}));
  graph.outputs = {before, readVariable(b, variable)};
  EXPECT_TRUE(failsWith(Unsupported, "changes", [&] { assignVariable(b, variable, counted({2})); }));
  const Tensors outputs = runOn(*sessionOf(graph, referenceOptions()), {tensorOf({1}, {8})});
  EXPECT_EQ(outputs[0].real(0), 5);
  EXPECT_EQ(outputs[1].real(0), 8);
}

}  // namespace
}  // namespace ocellus::test
