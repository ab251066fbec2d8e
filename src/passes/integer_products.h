// Finds the convolutions and matrix products whose operands are narrow, and lets them take over what
// follows: a cast, a scale, a bias and the rounding to bytes.
#pragma once

#include "ops/integer_product.h"
#include "passes/narrow_values.h"

namespace ocellus {

/// What a value is to be quantised to.
struct Rounded {
  Steps steps;
  ops::Levels levels;
  ops::Ties ties;

  /// From real numbers to steps. Integer primitives send ties to even, so for the other rule it is
  /// larger by two units in the last place, which moves a tie away from zero.
  double factor() const { return (ties == ops::Ties::ToEven ? 1 : 1 + 0x1p-22) / steps.scale; }
  ops::ByteResult result() const { return {levels, steps.zero}; }
};

class IntegerProducts {
 public:
  IntegerProducts(const Graph& graph, Rewriter& rewriter, NarrowValues& narrow, const std::vector<uint32_t>& uses);

  /// Whether the node has been rewritten.
  bool rewrite(const Node& node);
  /// The bytes of an old value that is a product and has no other use, or kNone.
  ValueId rounded(ValueId old, const Rounded& target);

 private:
  /// An old value is this new integer product, transposed by `order`.
  struct Product {
    ValueId value = kNone;
    Dims order;
  };

  bool rewriteInIntegers(const Node& node);
  bool rewriteAsPacked(const Node& node);
  bool absorb(const Node& node, size_t side);
  ValueId asChannels(ValueId old, const Product& product);
  ValueId narrowZero(const NarrowValue& value);
  /// A copy of the product's node, for changing.
  Node nodeOf(const Product& product);
  void record(const Node& old, const Node& product, const Dims& order);

  const Graph& graph_;
  Rewriter& rewriter_;
  Builder& b_;
  NarrowValues& narrow_;
  const std::vector<uint32_t>& uses_;
  std::vector<Product> products_;
};

}  // namespace ocellus
