// Raster and loops over regions: what MNN lowers other operators to, and keeps in static models.
// Both see every tensor as a vector.
#include <algorithm>
#include <utility>

#include "import/mnn/operator.h"
#include "ops/elementwise.h"
#include "ops/matmul.h"
#include "ops/movement.h"
#include "ops/strided.h"
#include "ops/view.h"

namespace ocellus::mnn {
namespace {

using namespace ops;
using Type = wire::OpType;

ValueId asVector(Builder& b, ValueId x) { return reshapeTo(b, x, {-1}); }

ValueId zerosFor(Builder& b, DType dtype, const Shape& shape) {
  require(isStatic(shape), "the shape ", shape, " is not valid");
  return expand(b, b.scalar(0, dtype), b.list({elementCount(shape)}));
}

StridedView viewFrom(const wire::View* view) { return {orDefaults(view).offset(), dimsOf(orDefaults(view).strides())}; }

ValueId copyRegion(Builder& b, ValueId target, ValueId source, const Region& region) {
  const ValueId values = readStrided(b, asVector(b, source), region.extent, region.source);
  return writeStrided(b, target, values, region.target, Update::Replace);
}

const wire::NamedValue* valueNamed(const Op& op, std::string_view name) {
  const Tables<wire::NamedValue>* values = orDefaults(op.wire.parameters_as_Foreign()).values();
  for (uint32_t i = 0; i < countOf(values); ++i) {
    if (viewOf(values->Get(i)->name()) == name) return values->Get(i);
  }
  return nullptr;
}

/// Each input has eleven numbers: two views, and the extent.
ValueId statedRaster(Op& op) {
  constexpr size_t kNumbers = 11;
  Builder& b = op.b;
  const auto list = [&](std::string_view name) {
    return orDefaults(orDefaults(valueNamed(op, name)).list()).integers();
  };
  const std::span<const int32_t> numbers = viewOf(list("region"));
  require(numbers.size() == kNumbers * op.inputCount(), "it has ", numbers.size(), " numbers for its regions");
  if (const wire::NamedValue* format = valueNamed(op, "format"))
    op.resultLayout = static_cast<Layout>(format->integer());
  const DType dtype = b.dtype(op.input(0));
  const auto agrees = [&](std::string_view name, size_t value) {
    return valueNamed(op, name) == nullptr || std::cmp_equal(valueNamed(op, name)->integer(), value);
  };
  // The codes are 0 for signed integers, 1 for unsigned ones and 2 for floats.
  const size_t code = isFloat(dtype) ? 2 : (dtype == DType::Uint8 || dtype == DType::Uint16 ? 1 : 0);
  if (!agrees("code", code) || !agrees("bits", 8 * elementSize(dtype))) unsupported("a change of type");
  const Shape shape = dimsOf(list("shape"));
  ValueId result = zerosFor(b, dtype, shape);
  for (size_t i = 0; i < op.inputCount(); ++i) {
    const int32_t* n = numbers.data() + kNumbers * i;
    result = copyRegion(b, result, op.input(i),
                        {0, {n[8], n[9], n[10]}, {n[0], {n[1], n[2], n[3]}}, {n[4], {n[5], n[6], n[7]}}});
  }
  return reshapeTo(b, result, shape);
}

ValueId raster(Op& op) {
  const wire::TensorNote* note = op.noteOfResult(0);
  if (note == nullptr) return statedRaster(op);
  ValueId result = zerosFor(op.b, dtypeOf(note->blob()->type()), dimsOf(note->blob()->shape()));
  for (uint32_t i = 0; i < countOf(note->regions()); ++i) {
    const wire::Region& region = *note->regions()->Get(i);
    // Today's files have an input for each region, and leave its own number 0.
    const ValueId source = note->regions()->size() == op.inputCount() ? op.input(i) : op.scope.read(region.tensor());
    result = copyRegion(op.b, result, source,
                        {0, dimsOf(region.extent()), viewFrom(region.source()), viewFrom(region.target())});
  }
  return result;
}

/// Runs one command for some consecutive iterations at once, which become a first axis.
class CommandRun {
 public:
  CommandRun(Builder& b, Values& slots, const wire::Command& command, int64_t first, int64_t count)
      : b_(b), slots_(slots), command_(command), first_(first), count_(count), extent_(dimsOf(command.extent())) {}

  void run() {
    ValueId& target = slotAt(command_.slots(), 0);
    if (command_.op() == nullptr) {
      target = zerosFor(b_, b_.dtype(target), b_.shape(target));
      return;
    }
    require(extent_.size() == 3, "a command has the extent ", extent_);
    const bool isProduct = command_.op()->type() == Type::MatMul;
    const ValueId values = cast(b_, isProduct ? product() : elementwise(), b_.dtype(target));
    const Dims axes = isProduct ? Dims{0, 2} : Dims{0, 1, 2};
    const Update update = updateFor(command_.combine());
    const ValueId positions = indexedPositions(0, axes);
    target = positions != kNone ? scatter(b_, target, positions, values, 0, update)
                                : writeStrided(b_, target, values, viewOver(0, axes), update);
  }

 private:
  static int64_t entry(const flatbuffers::Vector<int32_t>* list, size_t operand, int64_t otherwise) {
    return operand < countOf(list) ? viewOf(list)[operand] : otherwise;
  }

  ValueId& slotAt(const flatbuffers::Vector<int32_t>* list, size_t operand) const {
    const int64_t slot = entry(list, operand, -1);
    require(slot >= 0 && slot < std::ssize(slots_) && slots_[slot] != kNone, "a command has no tensor for operand ",
            operand);
    return slots_[slot];
  }

  StridedView blockOf(size_t operand, const Dims& axes) const {
    const StridedView view = viewFrom(&itemOf(command_.views(), static_cast<int64_t>(operand), "view"));
    require(view.strides.size() == 3, "a view has the strides ", view.strides);
    if (command_.op()->type() != Type::MatMul || axes.size() != 2) return {view.offset, selected(view.strides, axes)};
    // The matrices of a product are dense, whatever their views say.
    const wire::MatMul& product = orDefaults(command_.op()->parameters_as_MatMul());
    const std::array turned{view.strides[0] == 1, product.transpose_left(), product.transpose_right()};
    return {view.offset, turned[operand] ? Dims{1, extent_[axes[0]]} : Dims{extent_[axes[1]], 1}};
  }

  static Dims selected(const Dims& all, const Dims& axes, Dims result = {}) {
    for (const int64_t axis : axes) result.append(all[axis]);
    return result;
  }

  StridedView viewOver(size_t operand, const Dims& axes) const {
    const int64_t step = entry(command_.steps(), operand, 0);
    const StridedView block = blockOf(operand, axes);
    StridedView view{block.offset + first_ * step, {step}};
    view.strides.append(block.strides);
    return view;
  }

  /// kNone unless a tensor says where each iteration's block lies.
  ValueId indexedPositions(size_t operand, const Dims& axes) const {
    if (entry(command_.position_slots(), operand, -1) < 0) return kNone;
    const ValueId indices = readStrided(b_, slotAt(command_.position_slots(), operand), {count_}, {first_, {1}});
    const ValueId starts =
        applyScalar(b_, Function::Multiply, indices, static_cast<double>(entry(command_.steps(), operand, 0)));
    const ValueId block = stridedPositions(b_, selected(extent_, axes), blockOf(operand, axes), INT32_MAX);
    return apply(b_, Function::Add, {unsqueeze(b_, starts, Dims::range(1, 1 + axes.size())), block});
  }

  ValueId read(size_t operand, const Dims& axes = {0, 1, 2}) const {
    const ValueId source = slotAt(command_.slots(), operand);
    const ValueId positions = indexedPositions(operand, axes);
    return positions != kNone ? gather(b_, source, positions, 0)
                              : readStrided(b_, source, selected(extent_, axes, {count_}), viewOver(operand, axes));
  }

  /// The extent is (rows, depth, columns).
  ValueId product() const {
    const ValueId sums = matMul(b_, read(1, {0, 1}), read(2, {1, 2}));
    return countOf(command_.slots()) > 3 ? apply(b_, Function::Add, {sums, unsqueeze(b_, read(3, {2}), {1})}) : sums;
  }

  ValueId elementwise() const {
    const wire::Op& op = *command_.op();
    if (op.type() == Type::BinaryOp) {
      const wire::Binary& stored = orDefaults(op.parameters_as_Binary());
      const ValueId result = applyBinary(b_, stored.function(), read(1), read(2));
      return stored.activation() == 1 ? relu(b_, result) : result;
    }
    if (op.type() != Type::UnaryOp) unsupported("the command ", wire::EnumNameOpType(op.type()));
    return op.parameters_as_Unary() ? applyUnary(b_, op.parameters_as_Unary()->function(), read(1)) : read(1);
  }

  Builder& b_;
  Values& slots_;
  const wire::Command& command_;
  int64_t first_;
  int64_t count_;
  Shape extent_;
};

/// Whether no iteration can see what another wrote.
bool hasIndependentIterations(const wire::RegionLoop& loop) {
  if (countOf(loop.commands()) != 1) return false;
  const wire::Command& command = *loop.commands()->Get(0);
  const std::span<const int32_t> slots = viewOf(command.slots());
  return !slots.empty() && std::ranges::count(slots, slots[0]) == 1 &&
         std::ranges::count(viewOf(command.position_slots()), slots[0]) == 0;
}

void runCommands(Builder& b, Values& slots, const wire::RegionLoop& loop) {
  constexpr int64_t kMaxWrittenOut = 20'000;
  const auto runAll = [&](const Tables<wire::Command>* commands, int64_t first, int64_t count) {
    for (uint32_t i = 0; i < countOf(commands); ++i) CommandRun(b, slots, *commands->Get(i), first, count).run();
  };
  runAll(loop.preparations(), 0, 1);
  if (loop.iterations() <= 0 || countOf(loop.commands()) == 0) return;
  if (hasIndependentIterations(loop)) return runAll(loop.commands(), 0, loop.iterations());
  if (int64_t{loop.iterations()} * loop.commands()->size() > kMaxWrittenOut)
    fail(ErrorCode::LimitExceeded, "iterations that depend on each other may have ", kMaxWrittenOut,
         " commands in all");
  for (int64_t iteration = 0; iteration < loop.iterations(); ++iteration) runAll(loop.commands(), iteration, 1);
}

constexpr auto kOperators = std::to_array<Translation<Type, Op>>({{Type::Raster, raster}});

}  // namespace

ValueId regionLoop(Op& op) {
  constexpr int32_t kMaxSlots = 1024;
  Builder& b = op.b;
  const wire::RegionLoop& loop = *op.wire.parameters_as_RegionLoop();
  require(loop.slot_count() >= 0 && loop.slot_count() <= kMaxSlots, "it has ", loop.slot_count(), " tensors");
  Values slots(loop.slot_count(), kNone);
  const auto slotOf = [&](const flatbuffers::Vector<int32_t>* list, size_t i) -> ValueId& {
    require(i < countOf(list) && static_cast<size_t>(viewOf(list)[i]) < slots.size(),
            "a tensor has no place in the loop");
    return slots[viewOf(list)[i]];
  };
  const auto typeOf = [&](uint32_t i) -> const wire::Blob& {
    return orDefaults((op.noteOfResult(i) ? *op.noteOfResult(i) : itemOf(loop.outputs(), i, "output")).blob());
  };
  for (size_t i = 0; i < op.inputCount(); ++i) slotOf(loop.input_slots(), i) = asVector(b, op.input(i));
  for (uint32_t i = 0; i < op.outputCount(); ++i) {
    const int32_t tensor = viewOf(op.wire.outputs())[i];
    slotOf(loop.output_slots(), i) = op.scope.factsOf(tensor).isPartlyWritten
                                         ? asVector(b, op.scope.read(tensor))
                                         : zerosFor(b, dtypeOf(typeOf(i).type()), dimsOf(typeOf(i).shape()));
  }
  const Values before = slots;
  runCommands(b, slots, loop);
  for (size_t i = 0; i < op.inputCount(); ++i) {
    const ValueId after = slotOf(loop.input_slots(), i);
    if (after != before[viewOf(loop.input_slots())[i]]) op.replaceInput(i, reshape(b, after, shapeOf(b, op.input(i))));
  }
  std::vector<Tagged> results;
  results.reserve(op.outputCount());
  for (uint32_t i = 0; i < op.outputCount(); ++i)
    results.push_back({reshapeTo(b, slotOf(loop.output_slots(), i), dimsOf(typeOf(i).shape())), typeOf(i).layout()});
  return op.manyTagged(results);
}

Table regionOperators() { return kOperators; }

}  // namespace ocellus::mnn
