#include "ops/attention.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/error.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/movement.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::ops {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr const char* kViewNames[] = {"query_view", "key_view", "value_view"};

/// Batch, heads, queries, keys, depth and value depth.
Dims sizesOf(const Call& call) {
  if (!call.dims("sizes").empty()) return call.dims("sizes");
  requireRank(call.input(kQuery), 4, "the query");
  requireRank(call.input(kKey), 4, "the key");
  requireRank(call.input(kValue), 4, "the value");
  const Shape& query = call.shape(kQuery);
  const Shape& key = call.shape(kKey);
  const Shape& value = call.shape(kValue);
  for (const int64_t heads : {key[1], value[1]}) {
    require(heads == kUnknown || query[1] == kUnknown || (heads > 0 && query[1] % heads == 0), query[1],
            " query heads cannot share ", heads, " key or value heads");
  }
  return {agreedSize(query[0], agreedSize(key[0], value[0], "the batch sizes"), "the batch sizes"),
          query[1],
          query[2],
          agreedSize(key[2], value[2], "the numbers of keys and of values"),
          agreedSize(query[3], key[3], "the depths of the query and of the key"),
          value[3]};
}

void infer(Call& call) {
  requireFloat32(call, 3);
  const Dims sizes = sizesOf(call);
  require(sizes[4] != 0, "the heads of the query are empty");
  for (const size_t i : {kKeyCounts, kFirstPositions}) {
    if (call.inputs[i] == nullptr) continue;
    require(isInteger(call.input(i).dtype()), "lengths and positions must be integers, not ", call.input(i));
    const int64_t count = elementCount(call.shape(i));
    if (count != 1) agreedSize(count, sizes[0], "the number of lengths or positions and the batch size");
  }
  const Shape scores = sizes.slice(0, 4);
  for (const Tensor* operand : std::span(call.inputs).subspan(kFirstScoreOperand)) {
    if (operand->dtype() != DType::Float32) unsupported(operand->dtype(), " masks");
    const Shape joint = broadcastShapes(scores, operand->shape());
    require(joint.size() == 4 && (!isStatic(scores) || !isStatic(joint) || joint == scores), "the mask ",
            operand->shape(), " does not broadcast to ", scores);
  }
  call.outputs.emplace_back(DType::Float32, Shape{sizes[0], sizes[2], sizes[1], sizes[5]});
}

/// An element of the head that `at` begins with.
double elementOf(const Call& call, const AttentionGeometry& geometry, AttentionInput input, const Index& at,
                 int64_t position, int64_t channel) {
  const HeadView& view = geometry.views[input];
  return call.input(input)
      .floats()[view.start(at.at(0), at.at(1)) + position * view.strides[2] + channel * view.strides[3]];
}

Tensor scoresOf(const Call& call, const AttentionGeometry& geometry) {
  Tensor scores = Tensor::allocate(DType::Float32, {geometry.batch, geometry.heads, geometry.queries, geometry.keys});
  forEachIndex(scores.shape(), [&](const Index& at, size_t ordinal) {
    double sum = 0;
    for (int64_t i = 0; i < geometry.depth; ++i) {
      sum += elementOf(call, geometry, kQuery, at, at.at(2), i) * elementOf(call, geometry, kKey, at, at.at(3), i);
    }
    scores.setReal(ordinal, sum * geometry.scale);
  });
  if (call.program("scores").empty()) return scores;
  const Attributes program{call.program("scores")};
  Call adjust{&kElementwise, &program, {&scores}, {scores}};
  for (const Tensor* operand : std::span(call.inputs).subspan(kFirstScoreOperand)) adjust.inputs.push_back(operand);
  ocellus::evaluate(adjust);
  return scores;
}

void evaluate(const Call& call) {
  const AttentionGeometry geometry(call);
  const Tensor scores = scoresOf(call, geometry);
  const auto zeroRows = call.choice<ZeroRows>("zero_rows");
  const Dims outputStrides = denseStrides(call.output().shape()).permuted({0, 2, 1});
  forEachIndex(scores.shape().slice(0, 3), [&](const Index& at, size_t ordinal) {
    const float* row = scores.floats() + ordinal * geometry.keys;
    const auto [first, last] =
        geometry.visibleKeys(call.inputs[kKeyCounts], call.inputs[kFirstPositions], at.at(0), at.at(2));
    double largest = -kInfinity;
    double total = 0;
    for (size_t key = first; key < last; ++key) largest = std::max<double>(largest, row[key]);
    for (size_t key = first; key < last; ++key) total += std::exp(row[key] - largest);
    const bool masked = std::all_of(row + first, row + last, [](float score) { return score == -kInfinity; });
    const bool zero = zeroRows == ZeroRows::AllUndefined ? std::isnan(total) : zeroRows != ZeroRows::None && masked;
    for (int64_t i = 0; i < geometry.valueDepth; ++i) {
      double sum = 0;
      for (size_t key = first; key < last; ++key) {
        const double weight = zero ? 0 : std::exp(row[key] - largest) / total;
        sum += weight * elementOf(call, geometry, kValue, at, static_cast<int64_t>(key), i);
      }
      call.output().setReal(at.offset(outputStrides) + i, sum);
    }
  });
}

}  // namespace

const Operator kAttention{
    .signature =
        "attention(Tensor query, Tensor key, Tensor value, Tensor? key_counts, Tensor? first_positions, "
        "Tensor[] operands, *, float scale, Program scores, int before, int after, ZeroRows zero_rows, int[] sizes, "
        "int[] query_view, int[] key_view, int[] value_view) -> Tensor",
    .infer = infer,
    .evaluate = evaluate,
};

AttentionGeometry::AttentionGeometry(const Call& call)
    : scale(call.real("scale")), before(call.integer("before")), after(call.integer("after")) {
  const Dims sizes = sizesOf(call);
  batch = sizes[0];
  heads = sizes[1];
  queries = sizes[2];
  keys = sizes[3];
  depth = sizes[4];
  valueDepth = sizes[5];
  if (scale == 0) scale = 1 / std::sqrt(static_cast<double>(depth));
  for (size_t i = 0; i < views.size(); ++i) {
    const Dims& view = call.dims(kViewNames[i]);
    views[i] = view.empty() ? HeadView{0, denseStrides(call.shape(i)), heads / std::max<int64_t>(call.shape(i)[1], 1)}
                            : HeadView{view[0], view.slice(2, 6), view[1]};
  }
}

void AttentionGeometry::storeIn(Node& node) const {
  *node.findAttribute("scale") = scale;
  *node.findAttribute("sizes") = Dims{batch, heads, queries, keys, depth, valueDepth};
  for (size_t i = 0; i < views.size(); ++i) {
    Dims view{views[i].offset, views[i].group};
    view.append(views[i].strides);
    *node.findAttribute(kViewNames[i]) = view;
  }
}

KeyRange AttentionGeometry::visibleKeys(const Tensor* keyCounts, const Tensor* firstPositions, size_t batch,
                                        size_t query) const {
  // Beyond any sequence, and small enough to add.
  constexpr int64_t kFar = int64_t{1} << 60;
  const auto read = [&](const Tensor* numbers) {
    return std::clamp(numbers->integer(elementCount(numbers->shape()) == 1 ? 0 : batch), -kFar, kFar);
  };
  const int64_t position = (firstPositions ? read(firstPositions) : 0) + static_cast<int64_t>(query);
  int64_t last = keyCounts ? read(keyCounts) : keys;
  if (after >= 0) last = std::min(last, position + std::min(after, kFar) + 1);
  last = std::clamp<int64_t>(last, 0, keys);
  const int64_t first = before >= 0 ? std::clamp<int64_t>(position - std::min(before, kFar), 0, last) : 0;
  return {static_cast<size_t>(first), static_cast<size_t>(last)};
}

ValueId emitAttention(Builder& b, Values inputs, Program scores, const AttentionOptions& options) {
  return swapHeadsAndSequence(b, b.emit(kAttention, std::move(inputs),
                                        {options.scale, std::move(scores), options.before, options.after,
                                         attribute(options.zeroRows), Dims(), Dims(), Dims(), Dims()}));
}

ValueId attention(Builder& b, ValueId query, ValueId key, ValueId value, const AttentionOptions& options) {
  using enum Function;
  Values inputs{query, key, value, options.keyCounts, options.firstPositions};
  Program scores;
  const auto then = [&](Function function, ValueId operand) {
    if (operand != kNone) inputs.push_back(operand);
    const Register previous = scores.empty() ? Register::operand(0) : Register::result(scores.size() - 1);
    scores.push_back({function, DType::Float32, {previous, Register::operand(inputs.size() - kFirstScoreOperand)}});
  };
  if (options.cap != 0) {
    then(Multiply, b.scalar(1 / options.cap));
    then(Tanh, kNone);
    then(Multiply, b.scalar(options.cap));
  }
  if (options.mask != kNone) {
    const bool adds = b.dtype(options.mask) != DType::Bool;
    then(Add, adds ? options.mask : apply(b, Select, {options.mask, b.scalar(0), b.scalar(-kInfinity)}));
  }
  return emitAttention(b, std::move(inputs), std::move(scores), options);
}

ValueId swapHeadsAndSequence(Builder& b, ValueId x) { return transpose(b, x, {0, 2, 1, 3}); }

ValueId splitHeads(Builder& b, ValueId x, int64_t heads) {
  requireRank(b.tensor(x), 3, "a tensor to split into heads");
  const int64_t width = b.shape(x)[2];
  require(heads > 0 && (width == kUnknown || width % heads == 0), b.tensor(x), " does not have ", heads, " heads");
  const ValueId depth = applyScalar(b, Function::Divide, sizeOfAxes(b, x, 2, 3), static_cast<double>(heads));
  const ValueId shape = width > 0 ? b.list({0, 0, heads, width / heads}) : concat(b, {b.list({0, 0, heads}), depth}, 0);
  return swapHeadsAndSequence(b, reshape(b, x, shape, ZeroSize::CopiesInput));
}

ValueId joinHeads(Builder& b, ValueId x) {
  x = swapHeadsAndSequence(b, x);
  const int64_t width = elementCount(b.shape(x).slice(2, 4));
  const ValueId shape = width > 0 ? b.list({0, 0, width}) : concat(b, {b.list({0, 0}), sizeOfAxes(b, x, 2, 4)}, 0);
  return reshape(b, x, shape, ZeroSize::CopiesInput);
}

}  // namespace ocellus::ops
