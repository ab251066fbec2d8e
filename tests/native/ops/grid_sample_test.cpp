#include "ops/grid_sample.h"

#include <cmath>
#include <limits>

#include "ops/reference_fixture.h"
#include "support/differential.h"

namespace ocellus::test {
namespace {

using namespace ops;
using enum GridFilter;
using enum GridBorder;
using enum GridRange;

class GridSample : public ReferenceFixture {
 protected:
  /// Samples the row 10, 20, 30, 40.
  testing::AssertionResult rowGives(const GridOptions& options, const std::vector<double>& xs,
                                    const std::vector<double>& expected) {
    std::vector<double> points;
    for (const double x : xs) points.insert(points.end(), {x, options.range == UnitEdges ? 0.5 : 0});
    const int64_t count = std::ssize(xs);
    return is(gridSample(b, given({1, 1, 4, 1}, {10, 20, 30, 40}), given({1, 1, count, 2}, points), options),
              {1, 1, count, 1}, expected);
  }
};

TEST_F(GridSample, Ranges) {
  EXPECT_TRUE(rowGives({Linear, Zeros, Edges}, {-1, -0.75, 0, 1}, {5, 10, 25, 20}));
  EXPECT_TRUE(rowGives({Linear, Zeros, Centres}, {-1, -0.5, 0, 1}, {10, 17.5, 25, 40}));
  EXPECT_TRUE(rowGives({Linear, Zeros, UnitEdges}, {0, 0.125, 0.5, 1}, {5, 10, 25, 20}));
}

TEST_F(GridSample, Borders) {
  EXPECT_TRUE(rowGives({Linear, Zeros, Edges}, {-1.5, 1.75, NAN, INFINITY}, {0, 0, 0, 0}));
  EXPECT_TRUE(rowGives({Linear, Clamp, Edges}, {-1.5, 1.75, NAN, INFINITY}, {10, 40, 10, 40}));
  EXPECT_TRUE(rowGives({Linear, Reflect, Edges}, {-1.5, 1.75, 4}, {15, 30, 25}));
  EXPECT_TRUE(rowGives({Linear, Reflect, Centres}, {-1.5, 2}, {17.5, 25}));
}

TEST_F(GridSample, Filters) {
  EXPECT_TRUE(rowGives({RoundHalfEven, Zeros, Edges}, {-0.5, 0, 0.5}, {10, 30, 30}));
  EXPECT_TRUE(rowGives({RoundHalfUp, Zeros, Edges}, {-0.5, 0, 0.5}, {20, 30, 40}));
  // Halfway between pixels the weights are -3/32, 19/32, 19/32, -3/32.
  EXPECT_TRUE(rowGives({Cubic, Zeros, Edges}, {-0.5, 0}, {15, 25}));
  EXPECT_TRUE(rowGives({Cubic, Clamp, Edges}, {-0.5}, {14.0625}));
}

TEST_F(GridSample, AVolumeIsIndexedByXYZ) {
  const ValueId grid = given({1, 1, 1, 4, 3}, {1, -1, -1, -1, 1, -1, -1, -1, 1, 0, 0, 0});
  EXPECT_TRUE(
      is(gridSample(b, counted({1, 2, 2, 2, 1}), grid, {Linear, Zeros, Centres}), {1, 1, 1, 4, 1}, {1, 2, 4, 3.5}));
}

TEST_F(GridSample, ADirectionPicksAFaceOfACube) {
  const ValueId directions =
      given({1, 1, 8, 3}, {2, 1, 1, -2, 1, 1, 1, 2, 1, 1, -2, 1, 1, 1, 2, 1, 1, -2, 1, 1, 1, 0, 0, 0});
  EXPECT_TRUE(is(gridSample(b, counted({1, 6, 2, 2, 1}), directions, {Linear, Cube, Edges}), {1, 1, 8, 1},
                 {0, 5, 11, 13, 17, 20, 0, 0}));
}

TEST_F(GridSample, AGradientGoesBackAlongTheTaps) {
  const ValueId grid = given({1, 1, 3, 2}, {-0.5, 0, 0, 0, 1, 0});
  EXPECT_TRUE(is(gridScatter(b, given({1, 1, 3, 1}, {2, 20, 200}), grid, b.list({1, 1, 4, 1}), {Linear, Zeros, Edges}),
                 {1, 1, 4, 1}, {1, 11, 10, 100}));
}

TEST_F(GridSample, RefusesShapesThatDoNotFit) {
  const auto refuses = [&](const Shape& image, const Shape& grid, GridBorder border, const char* words) {
    return failsWith(ErrorCode::InvalidModel, words,
                     [&] { gridSample(b, open(image), open(grid), {Linear, border, Edges}); });
  };
  EXPECT_TRUE(refuses({2, 2, 2, 1}, {1, 2, 2, 2}, Zeros, "batches"));
  EXPECT_TRUE(refuses({1, 2, 2, 1}, {1, 2, 2, 3}, Zeros, "coordinates"));
  EXPECT_TRUE(refuses({1, 0, 2, 1}, {1, 2, 2, 2}, Clamp, "empty"));
  EXPECT_TRUE(refuses({1, 5, 2, 2, 1}, {1, 2, 2, 3}, Cube, "faces"));
  EXPECT_TRUE(failsWith(ErrorCode::InvalidModel, "gradient", [&] {
    gridScatter(b, open({1, 2, 2, 3}), open({1, 2, 2, 2}), b.list({1, 4, 4, 2}), {Linear, Zeros, Edges});
  }));
}

/// Mostly ordinary values, with ties and values that must not become addresses.
Tensor randomGrid(Random& random, const Shape& shape) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Tensor grid = random.tensor(shape, random.pick({1.0, 4.0}));
  for (size_t i = 0; i < grid.count(); ++i) {
    if (random.between(0, 5) == 0)
      grid.setReal(i, random.pick<double>({0, 0.5, -1, 1, NAN, kInfinity, -kInfinity, 3e38, -5e9, 70001}));
  }
  return grid;
}

TEST(GridKernels, MatchTheReference) {
  for (uint32_t seed = 0; seed < 192; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const GridOptions options{static_cast<GridFilter>(seed % 4), static_cast<GridBorder>(seed / 4 % 4),
                              static_cast<GridRange>(seed / 16 % 3)};
    const bool cube = options.border == Cube;
    const bool volume = !cube && seed >= 96;
    Shape image{random.between(1, 3)};
    Shape grid = image;
    if (cube || volume) image.append(cube ? 6 : random.between(1, 4));
    if (volume) grid.append(2);
    image.append({random.between(1, 7), random.between(1, 7), random.pick({1, 2, 3, 4, 7, 37})});
    grid.append({random.between(1, 9), random.between(1, 19)});
    Shape samples = grid;
    grid.append(cube || volume ? 3 : 2);
    samples.append(image.back());
    const Kernels used = expectSameAsReference(
        {random.tensor(image), randomGrid(random, grid), random.tensor(samples)}, [&](Builder& b, const Values& in) {
          return Values{gridSample(b, in[0], in[1], options), gridScatter(b, in[2], in[1], b.list(image), options)};
        });
    EXPECT_TRUE(used.contains("grid.sample") && used.contains("grid.scatter"));
  }
}

}  // namespace
}  // namespace ocellus::test
