// If, Loop and Scan.
#include "import/onnx/operator.h"
#include "ops/control.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::onnx {
namespace {

using namespace ops;

Values part(const Values& values, size_t first, size_t last = SIZE_MAX) {
  require(first <= values.size() && (last == SIZE_MAX || last <= values.size()), "there are too few inputs or results");
  return {values.begin() + static_cast<ptrdiff_t>(first),
          values.begin() + static_cast<ptrdiff_t>(std::min(last, values.size()))};
}

Values joined(Values first, const Values& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Values inputsFrom(const Op& op, size_t first) {
  Values values;
  for (size_t i = first; i < op.inputCount(); ++i) values.push_back(op.input(i));
  return values;
}

ValueId conditional(Op& op) {
  const auto body = [&op](const char* name) {
    return
        [&op, graph = op.graph(name)](Builder& b, const Values& captured) { return op.call(graph, b, {}, captured); };
  };
  return op.many(branch(op.b, op.input(0), op.captures.values, body("then_branch"), body("else_branch")));
}

/// With no iteration to tell the shape of a slice, it is what the body declares.
ValueId shapedWhenEmpty(Builder& outer, ValueId stacked, const Shape& slice) {
  return onceKnown(outer, stacked, [slice](Builder& b, ValueId x) {
    if (b.rank(x) != slice.size() + 1 || isStatic(b.shape(x).slice(1, b.rank(x)))) return x;
    Shape empty{0};
    for (const int64_t size : slice) empty.append(size == kUnknown ? 0 : size);
    const ValueId isEmpty = applyScalar(b, Function::Equal, sizeOfAxes(b, x, 0, 1), 0);
    return reshape(b, x, apply(b, Function::Select, {isEmpty, b.list(empty), shapeOf(b, x)}), ZeroSize::IsZero);
  });
}

ValueId repeat(Op& op) {
  const GraphProto body = op.graph("body");
  const LoopInputs inputs{op.optionalInput(0), op.optionalInput(1), inputsFrom(op, 2), op.captures.values};
  Values last = loop(op.b, inputs, [&](Builder& b, const Iteration& now) {
    Values counters{now.number, b.scalar(1, DType::Bool)};
    // The body may declare these as lists of one.
    for (size_t i = 0; i < std::min(counters.size(), body.inputs.size()); ++i) {
      if (body.inputs[i].shape.value_or(Shape()).size() == 1) counters[i] = reshapeTo(b, counters[i], {1});
    }
    const Values results = op.call(body, b, joined(counters, now.carried), now.captured);
    const Values carried = part(results, 1, 1 + now.carried.size());
    // Without a first condition, the body's is ignored.
    return IterationResults{inputs.condition != kNone ? results[0] : kNone, carried, part(results, 1 + carried.size())};
  });
  for (size_t i = inputs.carried.size(); i < last.size(); ++i) {
    if (const auto& declared = body.outputs[i + 1].shape) last[i] = shapedWhenEmpty(op.b, last[i], *declared);
  }
  return op.many(last);
}

/// The axis along which a scanned tensor is taken apart or put together, and in which direction.
struct ScanOrder {
  int64_t axis;
  bool backwards;

  ValueId toLeading(Builder& b, ValueId x) const { return directed(b, transpose(b, x, order(b.rank(x)))); }
  ValueId fromLeading(Builder& b, ValueId x) const { return transpose(b, directed(b, x), inverse(order(b.rank(x)))); }

  ValueId directed(Builder& b, ValueId x) const {
    return backwards ? slice(b, x, {0}, b.list({-1}), b.list({INT64_MIN}), b.list({-1})) : x;
  }

  Dims order(size_t rank) const {
    const size_t leading = normalizeAxis(axis, rank);
    Dims axes = Dims::range(leading, leading + 1);
    axes.append(Dims::range(0, leading));
    axes.append(Dims::range(leading + 1, rank));
    return axes;
  }
};

struct ScanOrders {
  const AttributeProto* axes;
  const AttributeProto* directions;

  ScanOrder operator[](size_t i) const { return {entry(axes, i), entry(directions, i) != 0}; }

  static int64_t entry(const AttributeProto* list, size_t i) {
    if (list == nullptr) return 0;
    require(i < list->integers.size(), "the attribute '", list->name, "' is too short");
    return list->integers[i];
  }
};

using ScanStep = FunctionRef<Values(Builder& b, const Values& statesAndSlices, const Values& captured)>;

/// Along the first axis. `step` gives the next states, and then slices of the results.
Values scanForward(Builder& outer, const Values& states, const Values& scanned, const Values& captured, ScanStep step) {
  require(!scanned.empty() && outer.rank(scanned[0]) != 0, "there is nothing to scan");
  for (const ValueId other : scanned) {
    require(outer.rank(other) != 0, "cannot scan ", outer.tensor(other));
    agreedSize(outer.shape(scanned[0])[0], outer.shape(other)[0], "the lengths of the scanned inputs");
  }
  const LoopInputs inputs{sizeOfAxes(outer, scanned[0], 0, 1), kNone, states, joined(scanned, captured)};
  return loop(outer, inputs, [&](Builder& b, const Iteration& now) {
    Values arguments = now.carried;
    for (size_t i = 0; i < scanned.size(); ++i) arguments.push_back(gather(b, now.captured[i], now.number, 0));
    const Values results = step(b, arguments, part(now.captured, scanned.size()));
    return IterationResults{kNone, part(results, 0, states.size()), part(results, states.size())};
  });
}

ValueId scan(Op& op) {
  const GraphProto body = op.graph("body");
  const bool batched = op.opset < 9;
  if (batched && op.tensorIndex(0) != -1) unsupported("sequence_lens");
  const Values inputs = inputsFrom(op, batched ? 1 : 0);
  const int64_t scans = op.requiredInteger("num_scan_inputs");
  require(scans > 0 && scans <= std::ssize(inputs), "it cannot scan ", scans, " of its ", inputs.size(), " inputs");
  const size_t states = inputs.size() - static_cast<size_t>(scans);
  const ScanOrders in{op.find("scan_input_axes"), op.find(batched ? "directions" : "scan_input_directions")};
  const ScanOrders out{op.find("scan_output_axes"), op.find("scan_output_directions")};

  const auto scanOnce = [&](Builder& b, const Values& given, const Values& captured) {
    Values scanned = part(given, states);
    for (size_t i = 0; i < scanned.size(); ++i) scanned[i] = in[i].toLeading(b, scanned[i]);
    Values results = scanForward(b, part(given, 0, states), scanned, captured,
                                 [&](Builder& inner, const Values& arguments, const Values& outer) {
                                   return op.call(body, inner, arguments, outer);
                                 });
    for (size_t i = 0; states + i < results.size(); ++i) {
      results[states + i] = onceKnown(
          b, results[states + i], [order = out[i]](Builder& later, ValueId x) { return order.fromLeading(later, x); });
    }
    return results;
  };
  return op.many(batched ? scanForward(op.b, {}, inputs, op.captures.values, scanOnce)
                         : scanOnce(op.b, inputs, op.captures.values));
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"If", conditional},
    {"Loop", repeat},
    {"Scan", scan},
};

}  // namespace

Table controlOperators() { return kOperators; }

}  // namespace ocellus::onnx
