#include "ops/view.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "ops/checks.h"

namespace ocellus::ops {
namespace {

Shape resolveShape(const Shape& input, const Dims& wanted, ZeroSize zero) {
  Shape shape = wanted;
  std::optional<size_t> rest;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (wanted[axis] == 0 && zero == ZeroSize::CopiesInput) {
      require(axis < input.size(), "cannot reshape ", input, " to ", wanted);
      shape[axis] = input[axis];
    } else if (wanted[axis] < 0) {
      require(wanted[axis] == -1 && !rest, "the shape ", wanted, " is not valid");
      rest = axis;
    }
  }
  if (!isStatic(input)) return shape;
  if (rest) {
    shape[*rest] = 1;
    const int64_t others = elementCount(shape);
    if (others != 0) shape[*rest] = elementCount(input) / others;
  }
  require(elementCount(shape) == elementCount(input), "cannot reshape ", input, " to ", wanted);
  return shape;
}

void inferReshape(Call& call) {
  const size_t rank = listLength(call.input(1), "a shape");
  const std::optional<Dims> wanted = integerList(call.input(1), rank, "the shape");
  call.outputs.emplace_back(
      call.input(0).dtype(),
      wanted ? resolveShape(call.shape(0), *wanted, call.choice<ZeroSize>("zero")) : Shape::filled(rank, kUnknown));
}

void inferSqueeze(Call& call) {
  const Shape& input = call.shape(0);
  const Dims axes = axesOf(call);
  Shape shape;
  for (const int64_t axis : Dims::range(0, input.size())) {
    if (axes.contains(axis)) {
      require(input[axis] == 1 || input[axis] == kUnknown, "cannot squeeze axis ", axis, " of ", input);
    } else {
      shape.append(input[axis]);
    }
  }
  call.outputs.emplace_back(call.input(0).dtype(), shape);
}

void inferUnsqueeze(Call& call) {
  const size_t rank = call.input(0).rank() + call.dims("axes").size();
  const Dims axes = normalizeAxes(call.dims("axes"), rank);
  Shape shape;
  size_t next = 0;
  for (const int64_t axis : Dims::range(0, rank)) shape.append(axes.contains(axis) ? 1 : call.shape(0)[next++]);
  call.outputs.emplace_back(call.input(0).dtype(), shape);
}

/// The input must be dense.
std::vector<Region> inOrder(const Call& call, const CallStrides& strides) {
  const Shape& shape = call.output().shape();
  return {{0, shape, {0, denseStrides(shape)}, {0, strides.output}}};
}

}  // namespace

const Operator kReshape{
    .signature = "reshape(Tensor(a) x, Tensor shape, *, ZeroSize zero) -> Tensor(a)",
    .infer = inferReshape,
    .regions = inOrder,
    .sizing = {"shape"},
};

const Operator kSqueeze{
    .signature = "squeeze(Tensor(a) x, *, int[] axes) -> Tensor(a)",
    .infer = inferSqueeze,
    .regions = inOrder,
};

const Operator kUnsqueeze{
    .signature = "unsqueeze(Tensor(a) x, *, int[] axes) -> Tensor(a)",
    .infer = inferUnsqueeze,
    .regions = inOrder,
};

ValueId reshape(Builder& b, ValueId x, ValueId shape, ZeroSize zero) {
  return b.emit(kReshape, {x, shape}, {attribute(zero)});
}

ValueId reshapeTo(Builder& b, ValueId x, const Dims& shape) { return reshape(b, x, b.list(shape)); }

ValueId squeeze(Builder& b, ValueId x, const Dims& axes) { return axes.empty() ? x : b.emit(kSqueeze, {x}, {axes}); }

ValueId unsqueeze(Builder& b, ValueId x, const Dims& axes) {
  return axes.empty() ? x : b.emit(kUnsqueeze, {x}, {axes});
}

bool isReshaping(const Node& node) { return node.op->regions == inOrder; }

}  // namespace ocellus::ops
