// Sequences and optionals.
#include "import/onnx/operator.h"
#include "ops/movement.h"
#include "ops/sequence.h"
#include "ops/shape_composites.h"

namespace ocellus::onnx {
namespace {

using namespace ops;

/// The position in an input, below `limit`. Without that input, it is the last.
ptrdiff_t positionIn(const Op& op, size_t input, const Values& elements, int64_t limit) {
  const int64_t given = op.tensorIndex(input) == -1 ? limit - 1 : op.constantInteger(input, "a position");
  const int64_t position = given < 0 ? given + std::ssize(elements) : given;
  require(position >= 0 && position < limit, "a sequence of ", elements.size(), " has no position ", given);
  return static_cast<ptrdiff_t>(position);
}

ValueId elementAt(Op& op) {
  const Values elements = elementsOf(op.b, op.input(0));
  return elements[positionIn(op, 1, elements, std::ssize(elements))];
}

ValueId insert(Op& op) {
  Values elements = elementsOf(op.b, op.input(0));
  elements.insert(elements.begin() + positionIn(op, 2, elements, std::ssize(elements) + 1), op.input(1));
  return sequence(op.b, elements);
}

ValueId erase(Op& op) {
  Values elements = elementsOf(op.b, op.input(0));
  elements.erase(elements.begin() + positionIn(op, 1, elements, std::ssize(elements)));
  return sequence(op.b, elements);
}

ValueId splitToSequence(Op& op) {
  Builder& b = op.b;
  const ValueId x = op.input(0);
  const int64_t axis = op.integer("axis", 0);
  const bool keepsAxis = op.flag("keepdims", true);
  const bool hasLengths = op.tensorIndex(1) != -1;
  if (hasLengths && b.rank(op.input(1)) != 0) return sequence(b, split(b, x, axis, op.constantIntegers(1, "lengths")));

  const int64_t length = hasLengths ? op.constantInteger(1, "a length") : 1;
  return sequence(b, splitByLength(b, x, axis, length, hasLengths || keepsAxis));
}

ValueId concatFromSequence(Op& op) {
  const int64_t axis = op.requiredInteger("axis");
  const Values parts = elementsOf(op.b, op.input(0));
  return op.flag("new_axis") ? stack(op.b, parts, axis) : concat(op.b, parts, axis);
}

/// Nothing for a tensor. Throws NotYetKnown while it may be either.
std::optional<SequenceKind> kindOf(const Builder& b, ValueId value) {
  const std::optional<SequenceKind> kind = sequenceKind(b.graph(), value);
  if (!kind) b.tensor(value);
  return kind;
}

ValueId mapSequence(Op& op) {
  const GraphProto body = op.graph("body");
  const size_t count = elementsOf(op.b, op.input(0)).size();
  std::vector<Values> columns;
  for (const ValueId input : op.inputs()) {
    columns.push_back(kindOf(op.b, input) ? elementsOf(op.b, input) : Values(count, input));
    require(columns.back().size() == count, "the sequences have ", count, " and ", columns.back().size(), " elements");
  }
  std::vector<Values> mapped(body.outputs.size());
  for (size_t i = 0; i < count; ++i) {
    Values arguments;
    arguments.reserve(columns.size());
    for (const Values& column : columns) arguments.push_back(column[i]);
    const Values results = op.call(body, op.b, arguments, op.captures.values);
    for (size_t k = 0; k < mapped.size(); ++k) mapped[k].push_back(results[k]);
  }
  Values sequences;
  for (const Values& elements : mapped) sequences.push_back(sequence(op.b, elements));
  return op.many(sequences);
}

/// What is not an optional counts as one that has an element.
Values contentsOf(const Op& op) {
  const ValueId value = op.optionalInput(0);
  if (value == kNone) return {};
  return kindOf(op.b, value) == SequenceKind::Optional ? elementsOf(op.b, value) : Values{value};
}

ValueId optionalElement(Op& op) {
  const Values contents = contentsOf(op);
  require(!contents.empty(), "the optional is empty");
  return contents[0];
}

constexpr Translation<std::string_view, Op> kOperators[] = {
    {"ConcatFromSequence", concatFromSequence},
    {"Optional",
     [](Op& op) {
       op.find("type");  // Nothing is computed from the type of an element that is absent.
       return sequence(op.b, op.tensorIndex(0) == -1 ? Values() : op.inputs(), SequenceKind::Optional);
     }},
    {"OptionalGetElement", optionalElement},
    {"OptionalHasElement", [](Op& op) { return op.b.scalar(contentsOf(op).empty() ? 0 : 1, DType::Bool); }},
    {"SequenceAt", elementAt},
    {"SequenceConstruct", [](Op& op) { return sequence(op.b, op.inputs()); }},
    {"SequenceEmpty",
     [](Op& op) {
       op.find("dtype");  // Its elements will say the same.
       return sequence(op.b, {});
     }},
    {"SequenceErase", erase},
    {"SequenceInsert", insert},
    {"SequenceLength",
     [](Op& op) { return op.b.scalar(static_cast<double>(elementsOf(op.b, op.input(0)).size()), DType::Int64); }},
    {"SequenceMap", mapSequence},
    {"SplitToSequence", splitToSequence},
};

}  // namespace

Table sequenceOperators() { return kOperators; }

}  // namespace ocellus::onnx
