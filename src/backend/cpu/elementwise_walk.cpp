#include "backend/cpu/elementwise_walk.h"

namespace ocellus::cpu {

ElementwiseWalk::ElementwiseWalk(const Lowering& lowering, double cyclesPerElement)
    : extent_(lowering.call.output().shape()) {
  const CallStrides placed = lowering.strides();
  for (size_t i = 0; i < placed.inputs.size(); ++i) {
    strides_.push_back(broadcastStrides(lowering.call.shape(i), placed.inputs[i], extent_.size()));
  }
  strides_.push_back(placed.output);
  mergeAxes(extent_, strides_, 2);
  // A single channel of a wider tensor has no adjacent elements.
  if (std::ranges::any_of(strides_, [](const Dims& dims) { return dims.back() > 1; })) {
    extent_.append(1);
    for (Dims& dims : strides_) dims.append(1);
  }

  const auto width = static_cast<size_t>(extent_.back());
  const size_t height = lowering.call.output().count() / width;
  const size_t wanted = lowering.tasksFor(static_cast<double>(width * height) * cyclesPerElement);
  rows_ = Blocks(height, height >= wanted ? wanted : 1);
  columns_ = Blocks(width, height >= wanted ? 1 : wanted, 16);
}

void ElementwiseWalk::forEachBlock(size_t task, Visit visit) const {
  const size_t rowAxis = extent_.size() - 2;
  const auto planeRows = static_cast<size_t>(extent_[rowAxis]);
  const size_t part = task % columns_.count();
  const size_t end = rows_.first(task / columns_.count() + 1);
  for (size_t row = rows_.first(task / columns_.count()); row < end;) {
    std::array<size_t, kMaxProgramSize + 1> offsets{};
    for (size_t i = 0; i < strides_.size(); ++i) {
      offsets[i] = static_cast<size_t>(offsetOfOrdinal(row, extent_, strides_[i], rowAxis + 1)) +
                   columns_.first(part) * columnStride(i);
    }
    const size_t count = std::min(end - row, planeRows - row % planeRows);
    visit(offsets, count, columns_.length(part));
    row += count;
  }
}

}  // namespace ocellus::cpu
