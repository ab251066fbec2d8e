// Each `quantize` asks for its input as integers, and that request travels up the graph until it
// meets something that can give them. The floats that were made on the way down then fall away.
#include <algorithm>
#include <cmath>

#include "kernels/integer_product.h"
#include "ops/checks.h"
#include "ops/elementwise.h"
#include "ops/integer_map.h"
#include "ops/movement.h"
#include "ops/pool.h"
#include "ops/reduction.h"
#include "ops/view.h"
#include "passes/integer_products.h"
#include "passes/passes.h"

namespace ocellus {
namespace {

/// How many nodes a request may pass, and how many a table may stand for.
constexpr size_t kMaxDistance = 16;
/// A window that `shrink` makes as large as any image.
constexpr int64_t kWholeImage = 1 << 24;

class IntegerFinder {
 public:
  explicit IntegerFinder(const Graph& graph) : graph_(graph), uses_(graph.countUses()), dequantizations_(uses_.size()) {
    for (const Node& node : graph.nodes) {
      if (node.op == &ops::kDequantize && !rewriter_.isPinned(node) &&
          Steps::of(graph, graph.tensor(node.inputs[0]).dtype(), node.inputs[1], node.inputs[2])) {
        ++dequantizations_[node.inputs[0]];
      }
    }
  }

  Graph run() {
    const auto widen = [this](ValueId old) { return narrow_.widen(old); };
    const FunctionRef<ValueId(ValueId)> fallback(widen);
    rewriter_.setFallback(&fallback);
    return rewriter_.run([this](const Node& node) {
      const bool done =
          !rewriter_.isPinned(node) && (narrow_.follow(node) || products_.rewrite(node) || quantize(node));
      if (!done) rewriter_.copy(node);
    });
  }

 private:
  /// The one tensor of bytes that a table is looked up with, and how many more nodes it may absorb.
  struct TableSource {
    ValueId bytes = kNone;
    size_t budget = kMaxDistance;
  };

  bool quantize(const Node& node) {
    if (node.op != &ops::kQuantize) return false;
    const Call call = graph_.call(node);
    ops::Levels levels = ops::levelsOf(call);
    std::optional<Steps> steps = Steps::of(graph_, levels.dtype, node.inputs[1], node.inputs[2]);
    if (!steps) return false;
    // Bytes that are only ever dequantised may as well be of the kind that this CPU multiplies.
    if (isByte(levels.dtype) && dequantizations_[node.output()] == uses_[node.output()]) {
      const DType dtype = kernels::dotProduct() == kernels::DotProduct::Signed ? DType::Int8 : DType::Uint8;
      const int64_t shift = ops::Levels::of(dtype).lowest - ops::Levels::of(levels.dtype).lowest;
      levels = {dtype, levels.lowest + shift, levels.highest + shift};
      steps = {dtype, steps->scale, steps->zero + shift};
    }
    origins_ = node.origins;
    rewriter_.map(node.output(), rounded(node.inputs[0], {*steps, levels, call.choice<ops::Ties>("ties")}, 0));
    return true;
  }

  ValueId plainly(ValueId real, const Rounded& target) {
    const ops::Scaling scaling{b_.scalar(target.steps.scale),
                               b_.scalar(static_cast<double>(target.steps.zero), target.steps.dtype)};
    return ops::quantize(b_, real, scaling, target.levels, target.ties);
  }

  void standFor(const Node& old) {
    mergeOrigins(origins_, old.origins);
    b_.setOrigins(origins_);
  }

  ValueId rounded(ValueId old, const Rounded& target, size_t distance) {
    const NarrowValue* value = narrow_.find(old);
    if (value && value->steps == target.steps && target.levels == ops::Levels::of(target.levels.dtype))
      return value->integers;
    const bool toBytes = isByte(target.levels.dtype);
    ValueId result = toBytes ? lookedUp(old, target) : kNone;
    const Node* node = graph_.producer(old);
    if (result == kNone && node && !value && uses_[old] == 1 && !rewriter_.isPinned(*node) && distance < kMaxDistance) {
      standFor(*node);
      if (toBytes) result = products_.rounded(old, target);
      if (toBytes && result == kNone) result = arithmetic(*node, target);
      if (toBytes && result == kNone) result = pooled(*node, target);
      if (result == kNone) result = passedOn(*node, target, distance + 1);
    }
    return result != kNone ? result : plainly(rewriter_.mapped(old), target);
  }

  /// Data movement can come after the rounding, and a clamp can be part of it.
  ValueId passedOn(const Node& node, Rounded target, size_t distance) {
    if (ops::soleFunction(&node) == Function::Clamp) {
      std::array<int64_t, 2> ends{};
      for (size_t i = 0; i < 2; ++i) {
        const Tensor* end = graph_.constant(node.inputs[i + 1]);
        if (!end || end->count() != 1 || end->rank() > graph_.shape(node.inputs[0]).size() || std::isnan(end->real(0)))
          return kNone;
        ends[i] = b_.tensor(plainly(rewriter_.mapped(node.inputs[i + 1]), target)).integer(0);
      }
      target.levels = {target.levels.dtype, std::min(ends[0], ends[1]), ends[1]};
      return rounded(node.inputs[0], target, distance);
    }
    if (node.op != &ops::kTranspose && node.op != &ops::kConcat && !ops::isReshaping(node)) return kNone;
    Values inputs;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      inputs.push_back(node.op->argumentOfInput(i) == 0 ? rounded(node.inputs[i], target, distance)
                                                        : rewriter_.mapped(node.inputs[i]));
      origins_ = node.origins;
      b_.setOrigins(origins_);
    }
    return b_.emit(*node.op, inputs, node.attributes);
  }

  ValueId arithmetic(const Node& node, const Rounded& target) {
    const std::optional<Function> function = ops::soleFunction(&node);
    const bool multiplies = function == Function::Multiply;
    if (!multiplies && function != Function::Add && function != Function::Subtract) return kNone;
    const NarrowValue* a = narrow_.findBytes(node.inputs[0]);
    const NarrowValue* b = narrow_.findBytes(node.inputs[1]);
    if (a == nullptr || b == nullptr) return kNone;
    const Steps left = a->steps.value_or(Steps());
    const Steps right = b->steps.value_or(Steps());
    const double first = left.scale * target.factor() * (multiplies ? right.scale : 1);
    const double second = multiplies ? 1 : right.scale * target.factor();
    if ((multiplies ? first * 255 : first + second) * 255 > ops::ByteResult::kMaxSteps) return kNone;
    return b_.emit(ops::kIntegerArithmetic, {a->integers, b->integers},
                   target.result().after({attribute(multiplies), Dims{left.zero, right.zero}, first,
                                          function == Function::Subtract ? -second : second}));
  }

  ValueId pooled(const Node& node, const Rounded& target) {
    const NarrowValue* x =
        node.op == &ops::kPool || node.op == &ops::kReduce ? narrow_.findBytes(node.inputs[0]) : nullptr;
    if (x == nullptr) return kNone;
    const Call call = graph_.call(node);
    Attributes attributes = node.attributes;
    Dims order{0, 1, 2, 3};
    if (node.op == &ops::kReduce) {
      const auto kind = call.choice<ops::Reduction>("kind");
      const Dims axes = ops::axesOf(call);
      if (call.input(0).rank() != 4 || axes.size() != 2 || !axes.contains(2) || axes.contains(0) ||
          (kind != ops::Reduction::Mean && kind != ops::Reduction::Max) || call.shape(0).contains(0)) {
        return kNone;
      }
      if (axes.contains(3)) order = {0, 2, 3, 1};
      attributes = ops::Window().attributes(
          {attribute(kind == ops::Reduction::Max ? ops::PoolKind::Max : ops::PoolKind::Average),
           Dims{kWholeImage, kWholeImage}, attribute(ops::Rounding::Floor), attribute(true)});
    } else if (call.choice<ops::PoolKind>("kind") == ops::PoolKind::Sum) {
      return kNone;
    }
    const Steps steps = x->steps.value_or(Steps());
    const double scale = steps.scale * target.factor();
    if (scale * 255 > ops::ByteResult::kMaxSteps) return kNone;
    attributes.insert(attributes.end(), {steps.zero, scale});
    const ValueId result =
        b_.emit(ops::kIntegerPool, {ops::transpose(b_, x->integers, order)}, target.result().after(attributes));
    return ops::transpose(b_, result, inverse(order));
  }

  /// Any elementwise function of one tensor of bytes and of single numbers is a table.
  ValueId lookedUp(ValueId old, const Rounded& target) {
    TableSource source;
    const ValueId reals = tabulate(old, source);
    if (reals == kNone || source.bytes == kNone || b_.rank(source.bytes) != graph_.shape(old).size()) return kNone;
    if (const Node* node = graph_.producer(old)) standFor(*node);
    const ValueId table = plainly(reals, target);
    bool changes = b_.dtype(source.bytes) != target.levels.dtype;
    for (size_t i = 0; i < 256; ++i) changes = changes || b_.tensor(table).data()[i] != i;
    return changes ? b_.emit(ops::kLookUp, {source.bytes, table}) : source.bytes;
  }

  /// What the old value is for each of the 256 bytes, or for all of them, as a constant; or kNone.
  ValueId tabulate(ValueId old, TableSource& source) {
    if (const Tensor* constant = graph_.constant(old))
      return constant->count() == 1 ? b_.constant(constant->reshaped({})) : kNone;
    if (const NarrowValue* value = narrow_.findBytes(old)) {
      const Node* earlier = b_.graph().producer(value->integers);
      const bool chained = earlier != nullptr && earlier->op == &ops::kLookUp;
      const ValueId bytes = chained ? earlier->inputs[0] : value->integers;
      if (source.bytes != kNone && source.bytes != bytes) return kNone;
      source.bytes = bytes;
      return ops::dequantize(b_, chained ? earlier->inputs[1] : allBytes(b_.dtype(bytes)), value->scaling);
    }
    const Node* node = graph_.producer(old);
    if (node == nullptr || node->op != &ops::kElementwise || source.budget == 0 || rewriter_.isPinned(*node) ||
        !ops::isAllFloat32(graph_.call(*node))) {
      return kNone;
    }
    --source.budget;
    Values operands;
    for (const ValueId input : node->inputs) {
      if (operands.emplace_back(tabulate(input, source)) == kNone) return kNone;
    }
    return b_.emit(ops::kElementwise, operands, node->attributes);
  }

  ValueId allBytes(DType dtype) {
    const Tensor bytes = Tensor::allocate(dtype, {256});
    for (size_t i = 0; i < 256; ++i) bytes.data()[i] = static_cast<uint8_t>(i);
    return b_.constant(bytes);
  }

  const Graph& graph_;
  std::vector<uint32_t> uses_;
  /// By value, the uses that dequantise it by Steps.
  std::vector<uint32_t> dequantizations_;
  Rewriter rewriter_{graph_, {}, false};
  Builder& b_ = rewriter_.builder();
  NarrowValues narrow_{graph_, rewriter_};
  IntegerProducts products_{graph_, rewriter_, narrow_, uses_};
  /// Of the nodes that the present request has passed.
  Origins origins_;
};

}  // namespace

void useIntegers(Graph& graph) {
  const auto isQuantized = [](const Node& node) {
    return node.op == &ops::kDequantize || node.op == &ops::kUnpack || ops::isIntegerProduct(&node);
  };
  if (std::ranges::any_of(graph.nodes, isQuantized)) graph = IntegerFinder(graph).run();
}

}  // namespace ocellus
