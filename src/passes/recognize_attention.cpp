// Walks back from a product, through a softmax, to another product. Whatever elementwise work lies
// before the softmax becomes the program of the scores as it is, so masks keep their exact meaning.
#include <algorithm>
#include <cmath>

#include "ops/attention.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/reduction.h"
#include "ops/shape_composites.h"
#include "ops/view.h"
#include "passes/patterns.h"
#include "passes/recognition.h"

namespace ocellus {
namespace {

using namespace ops;

/// With two other operands each, the most that a program has room for.
constexpr size_t kMaxAdjustments = (kMaxProgramSize - 1) / 2;

/// A batch of score matrices: [..., queries, keys], or if flipped [..., keys, queries].
struct Scores {
  ValueId value;
  bool flipped;
};

Shape leadingAxes(const Shape& shape) { return shape.slice(0, shape.size() - 2); }
Shape matrixAxes(const Shape& shape) { return shape.slice(shape.size() - 2, shape.size()); }

/// Goes back over the nodes that only regroup the batch or transpose the matrices.
Scores beforeRearranging(const Graph& graph, Scores scores) {
  for (const Node* node; (node = graph.producer(scores.value)) != nullptr; scores.value = node->inputs[0]) {
    if (node->op != &kTranspose && !isReshaping(*node)) break;
    const Shape& input = graph.shape(node->inputs[0]);
    if (input.size() < 2 || !isStatic(input)) break;
    if (node->op == &kTranspose) {
      const Dims& order = std::get<Dims>(node->attributes[0]);
      if (!isIdentity(leadingAxes(order))) break;
      scores.flipped ^= !isIdentity(order);
    } else if (matrixAxes(input) != matrixAxes(graph.shape(scores.value))) {
      break;
    }
  }
  return scores;
}

bool areStaticAndFilled(const Graph& graph, std::span<const ValueId> values) {
  return std::ranges::all_of(values, [&](ValueId value) { return elementCount(graph.shape(value)) > 0; });
}

/// A product of two activations. One with a layer's weight is faster as it is, since that is packed.
bool isPlainProduct(const Graph& graph, const Node* node) {
  if (node == nullptr || node->op != &kMatMul || node->inputs[2] != kNone) return false;
  const Value& weight = graph.values[node->inputs[1]];
  return weight.tensor.dtype() == DType::Float32 && !weight.prepared &&
         !(weight.tensor.hasData() && weight.tensor.rank() == 2) &&
         areStaticAndFilled(graph, std::span(node->inputs).first(2));
}

bool isAllZeros(const Graph& graph, ValueId value) {
  const Tensor* constant = graph.constant(value);
  return constant != nullptr &&
         std::all_of(constant->floats(), constant->floats() + constant->count(), [](float x) { return x == 0; });
}

class AttentionMatch {
 public:
  explicit AttentionMatch(Builder& b) : b_(b), graph_(b.graph()) {}

  bool matches(Scores weights) {
    weights = beforeRearranging(graph_, weights);
    // PyTorch's exporter gives zeros for a fully masked row in this way.
    if (const Node* select = applying(graph_, weights.value, Function::Select)) {
      const Node* test = applying(graph_, select->inputs[0], Function::IsNan);
      if (test == nullptr || test->inputs[0] != select->inputs[2] || scalarOf(graph_, select->inputs[1]) != 0)
        return false;
      options_.zeroRows = ZeroRows::AllUndefined;
      weights = beforeRearranging(graph_, {select->inputs[2], weights.flipped});
    }
    const Node* softmax = graph_.producer(weights.value);
    if (softmax == nullptr || softmax->op != &kSoftmax) return false;
    const Shape& shape = graph_.shape(weights.value);
    if (shape.size() < 2 || axisOf(graph_.call(*softmax)) + (weights.flipped ? 2 : 1) != shape.size()) return false;
    return findProduct({softmax->inputs[0], weights.flipped}, kMaxAdjustments) &&
           !isFollowedByWrite(graph_, *graph_.producer(product_.value));
  }

  /// Takes [..., keys, depth], and gives [..., queries, depth] with the leading axes `batch`.
  ValueId emit(ValueId value, const Shape& batch) {
    const Node product = *graph_.producer(product_.value);
    const Shape productBatch = leadingAxes(graph_.shape(product_.value));
    // Where the heads are folded into the batch for the products, the masks still tell them apart.
    Shape finest = productBatch;
    for (const Adjustment& step : adjustments_) {
      const Shape leading = leadingAxes(graph_.shape(step.node.output()));
      if (leading.size() > finest.size()) finest = leading;
    }
    heads_ = finest.empty() ? 1 : finest.back();

    const bool transposed = graph_.call(product).integer("transposed") != 0;
    const ValueId left = asHeads(product.inputs[0], productBatch);
    const ValueId right = asHeads(transposed ? product.inputs[1] : swapLastAxes(b_, product.inputs[1]), productBatch);
    inputs_ = {product_.flipped ? right : left, product_.flipped ? left : right, asHeads(value, batch), kNone, kNone};
    for (const Adjustment& step : adjustments_) append(step);
    const ValueId result = emitAttention(b_, inputs_, program_, options_);
    Shape shape = batch;
    shape.append(matrixAxes(b_.shape(result)));
    return reshapeTo(b_, result, shape);
  }

 private:
  /// An elementwise node, whose input `scores` comes from the product.
  struct Adjustment {
    Node node;
    Scores scores;
  };

  bool findProduct(Scores scores, size_t stepsLeft) {
    scores = beforeRearranging(graph_, scores);
    const Node* node = graph_.producer(scores.value);
    if (isPlainProduct(graph_, node)) {
      product_ = scores;
      return true;
    }
    if (stepsLeft == 0 || !soleFunction(node) || !areStaticAndFilled(graph_, node->inputs)) return false;
    for (const ValueId input : node->inputs) {
      if (b_.dtype(input) != DType::Float32 || graph_.shape(input) != graph_.shape(scores.value) ||
          !findProduct({input, scores.flipped}, stepsLeft - 1)) {
        continue;
      }
      adjustments_.push_back({*node, {input, scores.flipped}});
      return true;
    }
    return false;
  }

  ValueId broadcastBatch(ValueId x, Shape batch) {
    batch.append({1, 1});
    return broadcastShapes(b_.shape(x), batch) == b_.shape(x) ? x : expand(b_, x, b_.list(batch));
  }

  ValueId asHeads(ValueId x, const Shape& batch) {
    Shape shape{-1, heads_};
    shape.append(matrixAxes(b_.shape(x)));
    return reshapeTo(b_, broadcastBatch(x, batch), shape);
  }

  /// From what broadcasts to the scores of one step to what does so to [batch, heads, queries, keys].
  ValueId asOperand(ValueId x, Scores scores) {
    const Shape batch = leadingAxes(graph_.shape(scores.value));
    x = unsqueeze(b_, cast(b_, x, DType::Float32), Dims::range(0, batch.size() + 2 - b_.rank(x)));
    if (scores.flipped) x = swapLastAxes(b_, x);
    const Shape own = leadingAxes(b_.shape(x));
    Shape shape{1, 1};
    if (elementCount(own) != 1) {
      if (batch.back() != heads_) return asHeads(x, batch);
      shape = {-1, own.back()};
      Shape entries = batch;
      entries[entries.size() - 1] = 1;
      if (elementCount(own) != own.back()) x = broadcastBatch(x, entries);
    }
    shape.append(matrixAxes(b_.shape(x)));
    return reshapeTo(b_, x, shape);
  }

  void append(const Adjustment& step) {
    const auto& [node, scores] = step;
    if (const auto scaled = asScaled(graph_, node.output());
        scaled && program_.empty() && std::isnormal(static_cast<float>(options_.scale * scaled->number))) {
      options_.scale *= scaled->number;
      return;
    }
    for (const auto& [other, mask] : eitherOrder(graph_, node.output(), Function::Add)) {
      if (other == scores.value && isAllZeros(graph_, mask)) return;
    }
    Instruction instruction = std::get<Program>(node.attributes[0])[0];
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == scores.value) {
        instruction.arguments[i] = program_.empty() ? Register::operand(0) : Register::result(program_.size() - 1);
      } else {
        inputs_.push_back(asOperand(node.inputs[i], scores));
        instruction.arguments[i] = Register::operand(inputs_.size() - kFirstScoreOperand);
      }
    }
    program_.push_back(instruction);
  }

  Builder& b_;
  const Graph& graph_;
  Scores product_{};
  /// In the order in which they apply.
  std::vector<Adjustment> adjustments_;
  AttentionOptions options_{.scale = 1, .zeroRows = ZeroRows::None};
  int64_t heads_ = 1;
  Values inputs_;
  Program program_;
};

}  // namespace

ValueId recognizeAttention(Builder& b, const Node& node) {
  if (!isPlainProduct(b.graph(), &node)) return kNone;
  const bool transposed = b.graph().call(node).integer("transposed") != 0;
  const Shape batch = leadingAxes(b.shape(node.output()));
  // With the weights on the right, the product is the transpose of attention.
  for (const size_t side : {0, 1}) {
    AttentionMatch match(b);
    const ValueId weights = node.inputs[side];
    if (elementCount(leadingAxes(b.shape(weights))) != elementCount(batch) ||
        !match.matches({weights, side == 1 && !transposed})) {
      continue;
    }
    const ValueId other = node.inputs[1 - side];
    const ValueId result = match.emit(side == 1 || transposed ? swapLastAxes(b, other) : other, batch);
    return side == 1 ? swapLastAxes(b, result) : result;
  }
  return kNone;
}

}  // namespace ocellus
