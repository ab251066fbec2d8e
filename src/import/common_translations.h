// Translations that read nothing but an operator's inputs, and so suit every format's table.
#pragma once

#include "import/importer.h"
#include "ops/elementwise.h"
#include "ops/indexing.h"
#include "ops/math_composites.h"
#include "ops/movement.h"

namespace ocellus::translations {

inline constexpr auto kIdentity = [](auto& op) { return op.input(0); };
/// The inputs are the function's arguments.
template <Function F>
inline constexpr auto kApply = [](auto& op) { return ops::apply(op.b, F, op.inputs()); };
template <Function F>
inline constexpr auto kApplySwapped = [](auto& op) { return ops::apply(op.b, F, {op.input(1), op.input(0)}); };
template <Function F>
inline constexpr auto kApplyToAll = [](auto& op) { return ops::applyToAll(op.b, F, op.inputs()); };
inline constexpr auto kRelu = [](auto& op) { return ops::relu(op.b, op.input(0)); };
inline constexpr auto kExpand = [](auto& op) { return ops::expand(op.b, op.input(0), op.input(1)); };
/// The inputs are a shape and a value.
inline constexpr auto kFill = [](auto& op) { return ops::expand(op.b, op.input(1), op.input(0)); };
inline constexpr auto kTile = [](auto& op) { return ops::tile(op.b, op.input(0), op.input(1)); };
inline constexpr auto kRange = [](auto& op) { return ops::range(op.b, op.input(0), op.input(1), op.input(2)); };
inline constexpr auto kRank = [](auto& op) {
  return op.b.scalar(static_cast<double>(op.b.rank(op.input(0))), DType::Int32);
};
inline constexpr auto kZerosLike = [](auto& op) {
  return ops::expand(op.b, op.b.scalar(0, op.b.dtype(op.input(0))), ops::shapeOf(op.b, op.input(0)));
};

}  // namespace ocellus::translations
