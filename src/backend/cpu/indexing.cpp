// Gathers and scatters. One thread checks the indices and turns them into offsets, once if they are
// constants, so that the copying has nothing left to check.
#include "ops/indexing.h"

#include <cstring>

#include "backend/cpu/lowering.h"
#include "kernels/indexed_copy.h"
#include "ops/addressing.h"

namespace ocellus::cpu {
namespace {

class Slices {
 public:
  /// Adds the step that fills the table of offsets, unless that can be done now.
  Slices(Lowering& lowering, std::string_view kernel, ValueId data, ValueId packed)
      : walk_(ops::walkOf(lowering.call)),
        data_(lowering.address(data)),
        packed_(lowering.address(packed)),
        elementSize_(elementSize(lowering.call.output().dtype())) {
    const Tensor indices = lowering.call.input(1).borrowing(lowering.address(lowering.node.inputs[1]));
    const size_t length = walk_.limits.size();
    offsets_ = std::make_shared<const Buffer>(static_cast<int64_t>(indices.count() / length * sizeof(uint32_t)));
    const auto resolve = [indices, length, count = indices.count() / length, walk = walk_, offsets = offsets_] {
      return kernels::resolveIndices(
          {indices.data(), indices.dtype() == DType::Int64, count, length, walk.limits.begin(), walk.steps.begin()},
          offsets->as<uint32_t>());
    };
    if (!lowering.call.input(1).hasData() || resolve() != SIZE_MAX) {
      lowering.addStep(kernel, 1, 0, [resolve, indices, limits = walk_.limits](size_t, float*) {
        if (const size_t bad = resolve(); bad != SIZE_MAX)
          ops::rejectIndex(indices.integer(bad), limits[bad % limits.size()]);
      });
    }

    std::array strides{walk_.dataStrides, walk_.indexStrides};
    for (int64_t& stride : strides[1]) stride /= static_cast<int64_t>(length);
    mergeAxes(walk_.extent, strides, 2);
    walk_.dataStrides = strides[0];
    walk_.indexStrides = strides[1];
  }

  size_t count() const { return static_cast<size_t>(elementCount(walk_.extent)); }
  double cyclesEach() const { return 2 + static_cast<double>(walk_.sliceLength * elementSize_) / 8; }

  void move(void (*kernel)(const kernels::IndexedCopy&), size_t first, size_t last) const {
    const size_t rank = walk_.extent.size();
    const auto width = static_cast<size_t>(walk_.extent.back());
    const auto height = static_cast<size_t>(walk_.extent[rank - 2]);
    while (first < last) {
      const size_t columns = std::min(width - first % width, last - first);
      const size_t rows = columns < width ? 1 : std::min((last - first) / width, height - first / width % height);
      kernel({.data = data_ + offsetOfOrdinal(first, walk_.extent, walk_.dataStrides, rank) * elementSize_,
              .dataRowStride = static_cast<size_t>(walk_.dataStrides[rank - 2]),
              .dataColumnStride = static_cast<size_t>(walk_.dataStrides.back()),
              .offsets = offsets_->as<uint32_t>() + offsetOfOrdinal(first, walk_.extent, walk_.indexStrides, rank),
              .offsetRowStride = static_cast<size_t>(walk_.indexStrides[rank - 2]),
              .offsetColumnStride = static_cast<size_t>(walk_.indexStrides.back()),
              .packed = packed_ + first * walk_.sliceLength * elementSize_,
              .rows = rows,
              .columns = columns,
              .elementSize = elementSize_,
              .sliceLength = walk_.sliceLength});
      first += rows * columns;
    }
  }

 private:
  /// Its `indexStrides` come to count entries of the table.
  ops::SliceWalk walk_;
  uint8_t* data_;
  uint8_t* packed_;
  size_t elementSize_;
  std::shared_ptr<const Buffer> offsets_;
};

bool hasUsualIndices(const Call& call) {
  const Tensor& indices = call.input(1);
  return (indices.dtype() == DType::Int32 || indices.dtype() == DType::Int64) && indices.count() != 0;
}

void lowerGather(Lowering& lowering) {
  const Slices slices(lowering, "gather", lowering.node.inputs[0], lowering.node.output());
  const Blocks blocks = lowering.split(slices.count(), slices.cyclesEach());
  lowering.addStep("gather", blocks.count(), 0, [=](size_t task, float*) {
    slices.move(kernels::gatherSlices, blocks.first(task), blocks.first(task + 1));
  });
}

bool supportsScatter(const Call& call) {
  if (call.op != &ops::kScatter || !hasUsualIndices(call) || call.input(2).count() == 0) return false;
  const auto update = call.choice<ops::Update>("update");
  return update == ops::Update::Replace || (update == ops::Update::Add && call.output().dtype() == DType::Float32);
}

/// Updates may meet, so they stay on one thread.
void lowerScatter(Lowering& lowering) {
  const Node& node = lowering.node;
  const Slices slices(lowering, "scatter", node.output(), node.inputs[2]);
  const bool adds = lowering.call.choice<ops::Update>("update") == ops::Update::Add;
  lowering.addStep("scatter", 1, 0,
                   [=, source = lowering.address(node.inputs[0]), target = lowering.address(node.output()),
                    bytes = lowering.call.output().byteSize()](size_t, float*) {
                     std::memcpy(target, source, bytes);
                     slices.move(adds ? kernels::addFloatSlices : kernels::scatterSlices, 0, slices.count());
                   });
}

}  // namespace

const Kernel kGatherKernel{[](const Call& call) { return call.op == &ops::kGather && hasUsualIndices(call); },
                           lowerGather, false};
const Kernel kScatterKernel{supportsScatter, lowerScatter, false};

}  // namespace ocellus::cpu
