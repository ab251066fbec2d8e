// MNN's converter writes an LSTM or a GRU as a While whose body is one step. Run as a loop, that
// takes a plan for every step; recognised, it is one `recur`.
#include <algorithm>

#include "import/mnn/weights.h"
#include "ops/control.h"
#include "ops/elementwise.h"
#include "ops/index_composites.h"
#include "ops/movement.h"
#include "ops/recurrent.h"
#include "ops/shape_composites.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using Type = wire::OpType;

/// The inputs of both the While and its body. The projections are those of all steps, as rows.
enum Argument : uint8_t { kStep, kCondition, kInputShape, kProjections, kHidden, kCell };

/// Spells out what a tensor of the body is, in prefix notation and without changes of shape.
///
/// $i is an argument, bN and uN are the functions with the code N, and pI is part I of a split. X is
/// this step's rows of the projections, R the one product with the state, and K the one float constant.
class Formulas {
 public:
  explicit Formulas(const wire::Subgraph& body) : body_(body) {}

  std::string of(int32_t tensor) {
    constexpr size_t kMaxTerms = 5000;
    constexpr size_t kMaxDepth = 64;
    const std::span<const int32_t> arguments = viewOf(body_.inputs());
    if (const auto found = std::ranges::find(arguments, tensor); found != arguments.end())
      return text("$", found - arguments.begin());
    for (uint32_t i = 0; i < countOf(body_.ops()) && terms_ < kMaxTerms && depth_ < kMaxDepth; ++i) {
      const wire::Op& op = *body_.ops()->Get(i);
      const std::span<const int32_t> outputs = viewOf(op.outputs());
      if (const auto found = std::ranges::find(outputs, tensor); found != outputs.end()) {
        ++terms_;
        ++depth_;
        std::string formula = ofResult(op, found - outputs.begin());
        --depth_;
        return formula;
      }
    }
    return "?";
  }

  const wire::Op* product = nullptr;
  const wire::Op* constant = nullptr;
  bool isBackward = false;

 private:
  std::string operand(const wire::Op& op, size_t i) {
    return i < countOf(op.inputs()) ? of(viewOf(op.inputs())[i]) : "?";
  }

  std::string applied(const wire::Op& op, std::string formula) {
    for (size_t i = 0; i < countOf(op.inputs()); ++i) appendItem(formula, operand(op, i), " ");
    return formula;
  }

  static std::string theOnly(const wire::Op*& known, const wire::Op& op, const char* name) {
    if (known == nullptr) known = &op;
    return known == &op ? name : "?";
  }

  std::string rows(const wire::Op& op) {
    if (operand(op, 0) != "$3") return applied(op, "s");
    const std::string start = operand(op, 1);
    const auto startsAt = [&](std::string_view step) { return start == text("c b2 s $2 1 1 ", step, " 0 0 0"); };
    isBackward = startsAt("b1 b1 s $2 0 1 1 $0");
    return isBackward || startsAt("$0") ? "X" : "?";
  }

  std::string ofResult(const wire::Op& op, ptrdiff_t position) {
    switch (op.type()) {
      case Type::ConvertTensor:
      case Type::Identity:
      case Type::Reshape:
      case Type::Unsqueeze: return position == 0 ? operand(op, 0) : "?";
      case Type::BinaryOp: {
        const wire::Binary& stored = orDefaults(op.parameters_as_Binary());
        return stored.activation() == 0 ? applied(op, text("b", stored.function())) : "?";
      }
      case Type::UnaryOp: return applied(op, text("u", orDefaults(op.parameters_as_Unary()).function()));
      case Type::Concat: return applied(op, "c");
      case Type::Slice:
        return orDefaults(op.parameters_as_Split()).axis() == 1 ? applied(op, text("p", position)) : "?";
      case Type::SliceTf: return rows(op);
      case Type::Convolution: return applied(op, "") == "$4" ? theOnly(product, op, "R") : "?";
      case Type::Const: {
        const wire::Blob& blob = orDefaults(op.parameters_as_Blob());
        if (countOf(blob.int32s()) == 1) return text(blob.int32s()->Get(0));
        return countOf(blob.shape()) == 4 ? theOnly(constant, op, "K") : "?";
      }
      default: return "?";
    }
  }

  const wire::Subgraph& body_;
  size_t terms_ = 0;
  size_t depth_ = 0;
};

std::optional<CellKind> cellOf(Formulas& formulas, std::span<const int32_t> results) {
  const auto resultsAre = [&](std::initializer_list<std::string_view> expected) {
    return std::ranges::equal(results.subspan(1), expected,
                              [&](int32_t result, std::string_view formula) { return formulas.of(result) == formula; });
  };
  constexpr std::string_view kLstmCell = "b0 b2 u29 p0 b0 X R u30 p3 b0 X R b2 u29 p2 b0 X R $5";
  const std::string lstm = text("b2 u30 ", kLstmCell, " u29 p1 b0 X R");
  if (resultsAre({"$2", "$3", lstm, kLstmCell, lstm})) return CellKind::Lstm;
  // In the second form, K is a bias that the reset gate does not scale.
  for (const std::string_view sum :
       {"b0 p2 X b2 u29 b0 p1 X p1 R p2 R", "b0 b1 b0 p2 X b2 u29 b0 p1 X p1 R p2 R b2 u29 b0 p1 X p1 R K K"}) {
    const std::string gru = text("b1 u30 ", sum, " b2 u29 b0 p0 X p0 R b1 u30 ", sum, " $4");
    if (resultsAre({"$2", "$3", gru, gru})) return CellKind::GruResetAfter;
  }
  return std::nullopt;
}

bool alwaysGoesOn(const Op& op, const wire::Subgraph& body) {
  const Tensor* first = op.b.graph().constant(op.input(kCondition));
  return first != nullptr && holds(*first) &&
         std::any_of(body.ops()->begin(), body.ops()->end(), [&](const wire::Op* inner) {
           return inner->parameters_as_Blob() &&
                  std::ranges::count(viewOf(inner->outputs()), body.outputs()->Get(0)) != 0 &&
                  holds(decodeBlob(op, *inner->parameters_as_Blob()));
         });
}

}  // namespace

std::optional<Values> recurrentLoop(const Op& op, const wire::Subgraph& body) {
  Builder& b = op.b;
  Formulas formulas(body);
  const std::optional<CellKind> kind = cellOf(formulas, viewOf(body.outputs()));
  if (!kind || !alwaysGoesOn(op, body)) return std::nullopt;
  const bool isLstm = kind == CellKind::Lstm;
  const wire::Conv& product = orDefaults(formulas.product->parameters_as_Conv());
  const wire::ConvGeometry& geometry = orDefaults(product.geometry());
  const int64_t width = geometry.outputs();
  const int64_t units = width / static_cast<int64_t>(gateCount(*kind));
  if (op.inputCount() != (isLstm ? 6 : 5) || geometry.relu() || geometry.relu6() || formulas.product->weight_file())
    return std::nullopt;

  const ValueId steps = asInt64List(b, op.input(kStep));
  const ValueId batch = element(b, asInt64List(b, op.input(kInputShape)), 1);
  ValueId projected = reshape(b, op.input(kProjections), concat(b, {steps, batch, b.list({width})}, 0));
  ValueId bias = reshapeTo(b, decodeBias(op, product), {1, width});
  if (formulas.constant != nullptr) {
    const ValueId unscaled =
        reshapeTo(b, b.constant(decodeBlob(op, *formulas.constant->parameters_as_Blob())), {units});
    const ValueId moved = concat(b, {b.constant(Tensor::zeros(DType::Float32, {width - units})), unscaled}, 0);
    projected = apply(b, Function::Add, {projected, moved});
    bias = apply(b, Function::Subtract, {bias, moved});
  }
  const auto first = [&](Argument state) {
    return expand(b, reshapeTo(b, op.input(state), {1, -1, units}), concat(b, {batch, b.list({units})}, 0));
  };
  const ValueId weights = decodeWeights(op, product.weights(), product.encoded(), product.external(), width);
  const RecurrentResults last = recur(b, projected,
                                      {.kind = *kind,
                                       .direction = formulas.isBackward ? Direction::Backward : Direction::Forward,
                                       .weight = reshapeTo(b, weights, {1, width, units}),
                                       .bias = bias,
                                       .hidden = first(kHidden),
                                       .cell = isLstm ? first(kCell) : kNone});
  const ValueId inOrder = formulas.isBackward ? reverse(b, last.sequence, {0}) : last.sequence;
  if (isLstm)
    return Values{op.input(kInputShape), op.input(kProjections), last.hidden, last.cell, unsqueeze(b, inOrder, {1})};
  return Values{op.input(kInputShape), op.input(kProjections), reshapeTo(b, last.hidden, {-1, units, 1, 1}),
                unsqueeze(b, inOrder, {3, 4})};
}

}  // namespace ocellus::mnn
