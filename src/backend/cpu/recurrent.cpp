// A task takes some sequences of one direction through all their steps.
#include "ops/recurrent.h"

#include "backend/cpu/weights.h"
#include "base/arithmetic.h"
#include "kernels/gemm.h"
#include "kernels/strided_copy.h"

namespace ocellus::cpu {
namespace {

using ops::RecurrentCall;
using enum RecurrentCall::Input;

/// The sums of this many sequences stay in cache from the product to the activations.
constexpr size_t kMaxSequences = 48;

bool supports(const Call& call) { return call.op == &ops::kRecurrent && isStatic(call.shape(kWeight)); }

/// One direction's weight. Where the candidate's product needs the reset gate, it has panels of its own.
struct Panels {
  explicit Panels(const Call& call)
      : layer(call),
        late(call.choice<CellKind>("kind") == CellKind::Gru ? layer.size : 0),
        early(layer.width - late),
        lateOffset(kernels::packedSize(layer.size, early)),
        floats(lateOffset + kernels::packedSize(layer.size, late)) {}

  RecurrentCall layer;
  /// Counts of columns.
  size_t late;
  size_t early;
  size_t lateOffset;
  size_t floats;
};

void pack(const Call& call, const float* weight, float* packed) {
  const Panels panels(call);
  const size_t size = panels.layer.size;
  for (size_t i = 0; i < panels.layer.directions; ++i, weight += panels.layer.width * size, packed += panels.floats) {
    kernels::packPanels(weight, 1, size, size, panels.early, packed);
    kernels::packPanels(weight + panels.early * size, 1, size, size, panels.late, packed + panels.lateOffset);
  }
}

class Layer {
 public:
  explicit Layer(Lowering& lowering)
      : panels_(lowering.call),
        packed_(packedWeightOf(lowering)->data()),
        projected_(lowering.input(kProjected).data),
        bias_(lowering.input(kBias).data),
        initial_{lowering.input(kHidden).data, lowering.input(kCell).data},
        output_(lowering.output().data) {
    for (size_t i = 0; i < panels_.layer.directions; ++i) {
      cells_[i] = ops::cellOf(lowering.call, i, lowering.input(kPeepholes).data);
    }
    for (size_t i = 0; i < (ops::gateCount(cells_[0].kind) == 4 ? 2 : 1); ++i) {
      states_[i] = reinterpret_cast<float*>(lowering.address(lowering.node.outputs[i + 1]));
    }
    if (const ValueId id = lowering.node.inputs[kLengths]; id != kNone) {
      lengths_ = lowering.graph.tensor(id).borrowing(lowering.address(id));
      lowering.addStep("check", 1, 0, [lengths = lengths_, steps = panels_.layer.steps](size_t, float*) {
        ops::checkLengths(lengths, steps);
      });
    }
  }

  void run(size_t direction, size_t firstRow, size_t rows, float* sums) const {
    const RecurrentCall& layer = panels_.layer;
    const size_t size = layer.size;
    const size_t first = (direction * layer.batch + firstRow) * size;
    for (size_t row = 0; row < rows; ++row) start(firstRow + row, first + row * size);

    const Cell& cell = cells_[direction];
    const kernels::CellKernel advance = kernels::chooseCellKernel(cell);
    const kernels::Finish finish{.bias = bias_ ? bias_ + direction * layer.width : nullptr};
    const kernels::Gemm early{
        states_[0] + first, size,  packed_ + direction * panels_.floats, sums, layer.width, rows, size,
        panels_.early,      finish};
    for (size_t i = 0; i < layer.steps; ++i) {
      const size_t time = layer.isBackward(direction) ? layer.steps - 1 - i : i;
      const auto stepOf = [&](size_t row) {
        const size_t position = (time * layer.batch + firstRow + row) * layer.directions + direction;
        return kernels::CellStep{projected_ + position * layer.width, sums + row * layer.width,
                                 states_[0] + first + row * size,
                                 states_[1] ? states_[1] + first + row * size : nullptr, output_ + position * size};
      };
      kernels::gemm(early);
      if (panels_.late != 0) {
        // The step's outputs are free until its end.
        for (size_t row = 0; row < rows; ++row) kernels::resetState(cell, stepOf(row));
        kernels::gemm({stepOf(0).output, layer.directions * size, early.panels + panels_.lateOffset,
                       sums + panels_.early, layer.width, rows, size, size, finish.at(0, panels_.early)});
      }
      for (size_t row = 0; row < rows; ++row) {
        const kernels::CellStep step = stepOf(row);
        isOver(firstRow + row, time) ? kernels::zeroFloatRows(step.output, 0, 1, size) : advance(cell, step);
      }
    }
  }

 private:
  bool isOver(size_t row, size_t time) const {
    return lengths_.hasData() && lengths_.integer(row) <= static_cast<int64_t>(time);
  }

  void start(size_t row, size_t offset) const {
    for (size_t i = 0; i < 2 && states_[i] != nullptr; ++i) {
      if (initial_[i] == nullptr || isOver(row, 0)) {
        kernels::zeroFloatRows(states_[i] + offset, 0, 1, panels_.layer.size);
      } else {
        kernels::copyFloatRows(initial_[i] + offset, 0, states_[i] + offset, 0, 1, panels_.layer.size);
      }
    }
  }

  Panels panels_;
  const float* packed_;
  const float* projected_;
  const float* bias_;
  /// The hidden state and any cell state. They live in the outputs for the last ones.
  std::array<const float*, 2> initial_;
  std::array<float*, 2> states_{};
  float* output_;
  std::array<Cell, 2> cells_{};
  Tensor lengths_;
};

void lower(Lowering& lowering) {
  const RecurrentCall sizes(lowering.call);
  const double cycles = static_cast<double>(sizes.steps * sizes.batch * sizes.directions * sizes.width) *
                        (static_cast<double>(sizes.size) / 8 + 3);
  // Each task reads all the weights at every step, so there are no more tasks than threads.
  const size_t threads = std::min(lowering.tasksFor(cycles), lowering.threads());
  const Blocks rows(sizes.batch,
                    std::max(ceilDivide(threads, sizes.directions), ceilDivide(sizes.batch, kMaxSequences)));
  const Blocks tasks(sizes.directions * rows.count(), threads);
  lowering.addStep("recurrent", tasks.count(), rows.maxLength() * sizes.width,
                   [=, layer = Layer(lowering)](size_t task, float* scratch) {
                     for (size_t part = tasks.first(task); part < tasks.first(task + 1); ++part) {
                       const size_t block = part % rows.count();
                       layer.run(part / rows.count(), rows.first(block), rows.length(block), scratch);
                     }
                   });
}

}  // namespace

const Packing kRecurrentPacking{
    supports, [](const Call& call) { return Panels(call).floats * RecurrentCall(call).directions; }, pack};
const Kernel kRecurrentKernel{supports, lower, false};

}  // namespace ocellus::cpu
