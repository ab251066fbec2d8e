// Seeded random graphs, in which views, transposes, concatenations and fusions meet in ways that
// nobody wrote down. The optimised result must be that of the graph as it was built.
#include "ops/convolution.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/math_composites.h"
#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/resize.h"
#include "ops/shape_composites.h"
#include "ops/view.h"
#include "support/differential.h"

namespace ocellus::test {
namespace {

using namespace ops;

/// All its values have four axes.
class GraphGrower {
 public:
  GraphGrower(Builder& b, ValueId input, uint32_t seed) : b_(b), random_(seed), values_{input} {}

  Values grow(int nodes) {
    for (int i = 0; i < nodes; ++i) {
      const ValueId x = random_.between(0, 2) == 0 ? any() : values_.back();
      const ValueId y = random_.coin() ? toChannelsFirst(b_, next(toChannelsLast(b_, x))) : next(x);
      if (elementCount(b_.shape(y)) <= 600) values_.push_back(y);
    }
    return {values_.back(), any()};
  }

 private:
  ValueId any() { return values_[random_.between(0, std::ssize(values_) - 1)]; }

  /// Another value that has the shape of x, except perhaps along one axis.
  ValueId partner(ValueId x, int64_t freeAxis = -1) {
    for (int attempt = 0; attempt < 8; ++attempt) {
      const ValueId other = any();
      Shape shape = b_.shape(other);
      if (freeAxis >= 0) shape[freeAxis] = b_.shape(x)[freeAxis];
      if (shape == b_.shape(x)) return other;
    }
    return apply(b_, Function::Tanh, {x});
  }

  ValueId convolve(ValueId x) {
    const int64_t channels = b_.shape(x)[3];
    const int64_t size = random_.pick({1, 3});
    const bool depthwise = random_.coin();
    const Shape weight{depthwise ? channels : random_.between(1, 8), size, size, depthwise ? 1 : channels};
    return conv(b_, x, b_.constant(random_.tensor(weight, 0.4)), kNone,
                {.before = {size / 2, size / 2}, .after = {size / 2, size / 2}}, depthwise ? channels : 1);
  }

  ValueId shuffle(ValueId x, int64_t axis) {
    const Shape shape = b_.shape(x);
    if (shape[axis] % 2 != 0) return reshapeTo(b_, x, {shape[0], shape[2], shape[1], shape[3]});
    Shape opened = shape.slice(0, axis);
    opened.append({2, shape[axis] / 2});
    opened.append(shape.slice(axis + 1, 4));
    Dims order = Dims::range(0, 5);
    std::swap(order[axis], order[axis + 1]);
    return reshapeTo(b_, transpose(b_, reshapeTo(b_, x, opened), order), shape);
  }

  ValueId next(ValueId x) {
    const int64_t axis = random_.pick({0, 1, 2, 3, 3, 3});
    const int64_t size = b_.shape(x)[axis];
    const auto perAxis = [&] { return b_.constant(random_.tensor({size})); };
    switch (random_.between(0, 15)) {
      case 0:
      case 1: return convolve(x);
      case 2: return relu(b_, x);
      case 3: return apply(b_, random_.pick({Function::Add, Function::Multiply, Function::Subtract}), {partner(x), x});
      case 4: return scaleChannels(b_, x, axis, perAxis(), perAxis());
      case 5: return concat(b_, {x, partner(x, axis)}, axis);
      case 6: return sliceAxis(b_, x, axis, random_.between(0, size - 1), size);
      case 7: {
        if (size < 2) return x;
        Values parts = splitEvenly(b_, x, axis, 2);
        parts.push_back(relu(b_, parts[1]));
        return concat(b_, parts, axis);
      }
      case 8: {
        const PadMode mode = random_.pick({PadMode::Constant, PadMode::Constant, PadMode::Edge});
        return pad(b_, x, {axis}, b_.list({random_.between(0, 1)}), b_.list({random_.between(0, 2)}), mode, kNone);
      }
      case 9: return shuffle(x, axis);
      case 10: return apply(b_, Function::Multiply, {x, reduce(b_, x, Reduction::Mean, {axis}, true)});
      case 11: return softmax(b_, x, axis - 4);
      case 12: return pool(b_, x, {PoolKind::Max, {2, 2}, {.padding = Padding::SameUpper}});
      case 13: return resize(b_, x, {1, 2}, b_.list({3, 4}), {Sampling::Linear, Coordinates::HalfPixel});
      case 14: return unsqueeze(b_, gather(b_, x, b_.scalar(-1, DType::Int64), axis), {axis});
      default: return transpose(b_, x, random_.pick<Dims>({{0, 3, 1, 2}, {0, 2, 3, 1}, {1, 0, 3, 2}}));
    }
  }

  Builder& b_;
  Random random_;
  Values values_;
};

TEST(RandomGraphs, GiveTheResultsOfTheReference) {
  for (uint32_t seed = 0; seed < 150 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Tensor x =
        random.tensor({random.between(1, 2), random.between(1, 4), random.between(1, 4), random.pick({1, 4, 6})});
    expectSameAsReference(
        {x}, [&](Builder& b, const Values& in) { return GraphGrower(b, in[0], seed).grow(10); }, 1e-4);
  }
}

}  // namespace
}  // namespace ocellus::test
