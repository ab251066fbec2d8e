// The StableHLO operators that LiteRT runs, and the two builtins that were made in their image.
#include <algorithm>

#include "import/common_translations.h"
#include "import/tflite/operator.h"
#include "ops/index_composites.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::tflite {
namespace {

using namespace ops;
using namespace translations;
using enum wire::Builtin;
using enum Function;

/// A list with one number for each axis. An absent one is all `fallback`.
Dims perAxis(const flatbuffers::Vector<int64_t>* stored, size_t rank, int64_t fallback) {
  return countOf(stored) == 0 ? Dims::filled(rank, fallback) : dimsOf(stored);
}

void requirePerAxis(const Builder& b, ValueId x, const Dims& list, int64_t lowest, const char* what) {
  const auto isValid = [lowest](int64_t number) { return number >= lowest && number <= INT32_MAX; };
  require(list.size() == b.rank(x) && std::ranges::all_of(list, isValid), what, " ", list, " do not suit ",
          b.tensor(x));
}

/// Puts `gaps[i]` copies of the value between the elements along axis i.
ValueId spreadOut(Builder& b, ValueId x, const Dims& gaps, ValueId value) {
  requirePerAxis(b, x, gaps, 0, "the gaps");
  for (const int64_t axis : Dims::range(0, gaps.size())) {
    if (gaps[axis] == 0) continue;
    const ValueId sizes = shapeOf(b, x);
    const ValueId length = apply(b, Multiply, {sizeOfAxis(b, x, axis), b.list({gaps[axis] + 1})});
    const ValueId shape =
        concat(b, {sliceAxis(b, sizes, 0, 0, axis), length, sliceAxis(b, sizes, 0, axis + 1, INT64_MAX)}, 0);
    x = pad(b, unsqueeze(b, x, {axis + 1}), {axis + 1}, b.list({0}), b.list({gaps[axis]}), PadMode::Constant, value);
    x = sliceAxis(b, reshape(b, x, shape), axis, 0, -gaps[axis]);
  }
  return x;
}

ValueId dilate(Builder& b, ValueId x, Dims factors, ValueId value) {
  requirePerAxis(b, x, factors, 1, "the dilations");
  for (int64_t& factor : factors) --factor;
  return spreadOut(b, x, factors, value);
}

ValueId padWithGaps(Op& op) {
  Builder& b = op.b;
  const wire::SpacedPad& options = orDefaults(op.wire.newer_options_as_SpacedPad());
  const size_t rank = b.rank(op.input(0));
  const ValueId spread = spreadOut(b, op.input(0), perAxis(options.between(), rank, 0), op.input(1));
  return pad(b, spread, Dims::range(0, rank), b.list(perAxis(options.before(), rank, 0)),
             b.list(perAxis(options.after(), rank, 0)), PadMode::Constant, op.input(1));
}

/// What a subgraph of two scalars does: one operator, or none to give the second.
Update updateOf(const Op& op, int32_t index) {
  const wire::Subgraph& body = op.file().subgraph(index);
  if (countOf(body.operators()) == 0) return Update::Replace;
  if (countOf(body.operators()) == 1) {
    switch (op.file().codeOf(*body.operators()->Get(0))) {
      case STABLEHLO_ADD: return Update::Add;
      case STABLEHLO_MULTIPLY: return Update::Multiply;
      case STABLEHLO_OR:
      case STABLEHLO_MAXIMUM: return Update::Max;
      case STABLEHLO_AND:
      case STABLEHLO_MINIMUM: return Update::Min;
      default: break;
    }
  }
  unsupported("a body that is not one sum, product, maximum or minimum");
}

struct SlidingWindow {
  Dims sizes;
  Dims strides;
  Dims dilations;
};

/// Axis by axis, as one strided slice for each tap.
ValueId reduceWindows(Builder& b, ValueId x, ValueId start, const SlidingWindow& window, Update update) {
  constexpr int64_t kMaxTaps = 1 << 16;
  const std::optional<Function> function = functionOf(update);
  if (!function) unsupported("a body that reduces nothing");
  requirePerAxis(b, x, window.sizes, 1, "the window's sizes");
  requirePerAxis(b, x, window.strides, 1, "the strides");
  requirePerAxis(b, x, window.dilations, 1, "the dilations");
  for (const int64_t axis : Dims::range(0, b.rank(x))) {
    const int64_t taps = window.sizes[axis];
    if (taps > kMaxTaps) fail(ErrorCode::LimitExceeded, "a window may have ", kMaxTaps, " taps along an axis");
    Values terms;
    for (int64_t tap = 0; tap < taps; ++tap) {
      const int64_t end = tap == taps - 1 ? INT64_MAX : (tap + 1 - taps) * window.dilations[axis];
      terms.push_back(
          slice(b, x, {axis}, b.list({tap * window.dilations[axis]}), b.list({end}), b.list({window.strides[axis]})));
    }
    x = applyToAll(b, *function, terms);
  }
  return apply(b, *function, {x, reshapeTo(b, start, {})});
}

ValueId reducePaddedWindows(Op& op) {
  Builder& b = op.b;
  const wire::WindowReduction& options = orDefaults(op.wire.newer_options_as_WindowReduction());
  if (op.inputCount() > 2) unsupported("several operands");
  const ValueId start = op.input(1);
  const size_t rank = b.rank(op.input(0));
  ValueId x = dilate(b, op.input(0), perAxis(options.spacing(), rank, 1), start);
  if (countOf(options.pairs()) != 0) {
    const Tensor pairs = Tensor::copyOf(DType::Int64, {static_cast<int64_t>(rank), 2}, bytesOf(options.pairs()));
    x = padByPairs(b, x, b.constant(pairs), PadMode::Constant, start);
  }
  const SlidingWindow window{dimsOf(options.sizes()), perAxis(options.strides(), rank, 1),
                             perAxis(options.dilations(), rank, 1)};
  return reduceWindows(b, x, start, window, updateOf(op, options.body()));
}

ValueId reduceGivenWindows(Op& op) {
  // The last two are "all" and "any".
  constexpr Update kFunctions[] = {Update::Add, Update::Multiply, Update::Min, Update::Max, Update::Min, Update::Max};
  const int32_t function = orDefaults(op.wire.newer_options_as_WindowFunction()).value();
  if (function < 1 || function > std::ssize(kFunctions)) unsupported("the function ", function);
  const SlidingWindow window{op.constantList(2, "a window"), op.constantList(3, "strides"),
                             op.constantList(4, "dilations")};
  return reduceWindows(op.b, op.input(0), op.input(1), window, kFunctions[function - 1]);
}

/// Gather and scatter both move windows between x and a packed tensor, in which the axes of the windows
/// and those of the indices may interleave.
class Windows {
 public:
  template <class Options>
  Windows(const Op& op, const Options& options)
      : Windows(op, dimsOf(options.window_axes()), dimsOf(options.dropped_axes()), dimsOf(options.indexed_axes()),
                options.index_axis()) {}

  /// The axes of x that a window keeps.
  Dims keptAxes;
  /// The packed tensor's axes, with those of the indices first.
  Dims order;
  /// The shape of the indices, less their own axis.
  ValueId batchShape;
  /// [windows, 1, rank of x]
  ValueId starts;

  /// The coordinates of the elements of a window, as [elements, rank of x].
  static ValueId offsets(Builder& b, const Shape& sizes) {
    const ValueId shape = b.list(sizes);
    Values axes;
    for (size_t i = 0; i < sizes.size(); ++i)
      axes.push_back(expand(b, iota(b, b.list({sizes[i]}), i, sizes.size()), shape));
    return reshapeTo(b, stack(b, axes, -1), {-1, static_cast<int64_t>(sizes.size())});
  }

 private:
  Windows(const Op& op, const Dims& windowAxes, const Dims& droppedAxes, const Dims& indexedAxes, int64_t indexAxis) {
    Builder& b = op.b;
    const size_t rank = b.rank(op.input(0));
    ValueId indices = cast(b, op.input(1), DType::Int64);
    if (indexAxis == static_cast<int64_t>(b.rank(indices))) indices = unsqueeze(b, indices, {-1});
    const Values columns = unstack(b, indices, indexAxis, indexedAxes.size());
    require(!columns.empty(), "the indices index no axis");
    batchShape = shapeOf(b, columns[0]);

    Values all(rank, expand(b, b.scalar(0, DType::Int64), batchShape));
    const Dims indexed = normalizeAxes(indexedAxes, rank);
    for (size_t i = 0; i < indexed.size(); ++i) all[indexed[i]] = columns[i];
    starts = reshapeTo(b, stack(b, all, -1), {-1, 1, static_cast<int64_t>(rank)});

    keptAxes = others(droppedAxes, rank);
    require(keptAxes.size() == windowAxes.size(), "a window has ", keptAxes.size(), " axes, but is given ", windowAxes);
    order = others(windowAxes, b.rank(columns[0]) + windowAxes.size());
    order.append(windowAxes);
  }

  static Dims others(const Dims& axes, size_t rank) {
    require(normalizeAxes(axes, rank) == axes, "the axes ", axes, " are negative");
    Dims rest;
    for (const int64_t axis : Dims::range(0, rank)) {
      if (!axes.contains(axis)) rest.append(axis);
    }
    return rest;
  }
};

/// A window that would stick out is moved back in.
ValueId gatherWindows(Op& op) {
  Builder& b = op.b;
  const wire::WindowGather& options = orDefaults(op.wire.newer_options_as_WindowGather());
  const ValueId x = op.input(0);
  const Shape sizes = dimsOf(options.sizes());
  requirePerAxis(b, x, sizes, 0, "the window's sizes");
  const Windows windows(op, options);
  const ValueId last = apply(b, Subtract, {shapeOf(b, x), b.list(sizes)});
  const ValueId starts = applyScalar(b, Maximum, apply(b, Minimum, {windows.starts, last}), 0);
  const ValueId elements = gatherNd(b, x, apply(b, Add, {starts, Windows::offsets(b, sizes)}));
  const ValueId shape = concat(b, {windows.batchShape, b.list(sizes.permuted(windows.keptAxes))}, 0);
  return transpose(b, reshape(b, elements, shape), inverse(windows.order));
}

/// An update that falls outside is dropped.
ValueId scatterWindows(Op& op) {
  Builder& b = op.b;
  const wire::WindowScatter& options = orDefaults(op.wire.newer_options_as_WindowScatter());
  if (op.inputCount() > 3) unsupported("several operands");
  const ValueId x = op.input(0);
  const Windows windows(op, options);
  const ValueId updates = transpose(b, op.input(2), windows.order);
  Shape sizes = Shape::filled(b.rank(x), 1);
  for (size_t i = 0; i < windows.keptAxes.size(); ++i) {
    const int64_t size = b.shape(updates)[b.rank(updates) - windows.keptAxes.size() + i];
    if (size == kUnknown) throw NotYetKnown("a window's size");
    sizes[windows.keptAxes[i]] = size;
  }
  // They land on a margin, which is then cut off.
  const ValueId points = apply(b, Add, {windows.starts, Windows::offsets(b, sizes)});
  const ValueId inside = applyScalar(b, Maximum, apply(b, Minimum, {points, shapeOf(b, x)}), -1);
  const Dims axes = Dims::range(0, sizes.size());
  const ValueId zeros = b.list(Dims::filled(sizes.size(), 0));
  const ValueId padded = pad(b, x, axes, zeros, b.list(Dims::filled(sizes.size(), 1)), PadMode::Constant, kNone);
  const ValueId result =
      scatterNd(b, padded, inside, reshapeTo(b, updates, {-1, elementCount(sizes)}), updateOf(op, options.body()));
  return slice(b, result, axes, zeros, shapeOf(b, x));
}

constexpr Translation<wire::Builtin, Op> kOperators[] = {
    {DILATE, [](Op& op) { return dilate(op.b, op.input(0), op.constantList(1, "dilations"), op.input(2)); }},
    {REDUCE_WINDOW, reduceGivenWindows},
    {STABLEHLO_ADD, kApply<Add>},
    {STABLEHLO_AND,
     [](Op& op) { return apply(op.b, op.b.dtype(op.input(0)) == DType::Bool ? And : BitwiseAnd, op.inputs()); }},
    {STABLEHLO_GATHER, gatherWindows},
    {STABLEHLO_MAXIMUM, kApply<Maximum>},
    {STABLEHLO_MINIMUM, kApply<Minimum>},
    {STABLEHLO_MULTIPLY, kApply<Multiply>},
    {STABLEHLO_PAD, padWithGaps},
    {STABLEHLO_REDUCE_WINDOW, reducePaddedWindows},
    {STABLEHLO_SCATTER, scatterWindows},
    {STABLEHLO_SHIFT_LEFT, kApply<ShiftLeft>},
};

}  // namespace

Table stableHloOperators() { return kOperators; }

}  // namespace ocellus::tflite
