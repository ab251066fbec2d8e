#include "import/tflite/sparsity.h"

#include <cstring>

#include "tensor/strides.h"

namespace ocellus::tflite {
namespace {

int64_t positionAt(wire::Positions kind, const void* table, int64_t i) {
  const auto at = [&]<class Table>(const Table* positions) -> int64_t {
    const auto values = viewOf(orDefaults(positions).values());
    require(i < std::ssize(values), "the index of a sparse tensor is too short");
    return values[static_cast<size_t>(i)];
  };
  switch (kind) {
    case wire::Positions::Wide: return at(static_cast<const wire::Axes*>(table));
    case wire::Positions::Shorts: return at(static_cast<const wire::Shorts*>(table));
    case wire::Positions::Octets: return at(static_cast<const wire::Octets*>(table));
    default: fail(ErrorCode::InvalidModel, "a sparse tensor has no index");
  }
}

/// Walks the tree of levels. The nodes of each level are numbered in order, and the leaves are the values.
class Densifier {
 public:
  Densifier(const wire::Sparsity& sparsity, const Shape& shape, const Tensor& values)
      : dense(Tensor::zeros(values.dtype(), shape)),
        sparsity_(sparsity),
        values_(values),
        valueCount_(values.shape()[0]),
        elementSize_(elementSize(values.dtype())) {
    const Dims blockAxes = normalizeAxes(dimsOf(sparsity.block_axes()), shape.size());
    const Dims order = normalizeAxes(dimsOf(sparsity.order()), shape.size() + blockAxes.size());
    require(order.size() == shape.size() + blockAxes.size() && order.size() == countOf(sparsity.levels()),
            "the levels of a sparse tensor do not suit its shape ", shape);
    sizes_ = shape;
    strides_ = denseStrides(shape);
    for (const int64_t axis : blockAxes) {
      const int64_t block = levelAt(inverse(order)[sizes_.size()]).size();
      require(block > 0 && shape[axis] % block == 0, "blocks of ", block, " do not tile a sparse tensor of ", shape);
      sizes_.append(block);
      strides_.append(strides_[axis]);
      sizes_[axis] /= block;
      strides_[axis] *= block;
    }
    sizes_ = sizes_.permuted(order);
    strides_ = strides_.permuted(order);
    if (dense.count() != 0) visit(0, 0, 0);
  }

  Tensor dense;

 private:
  const wire::SparseLevel& levelAt(int64_t depth) const { return itemOf(sparsity_.levels(), depth, "sparse level"); }

  void visit(uint32_t depth, int64_t node, int64_t offset) const {
    if (depth == sizes_.size()) {
      require(node < valueCount_, "a sparse tensor has too few values");
      std::memcpy(dense.data() + offset * elementSize_, values_.data() + node * elementSize_, elementSize_);
      return;
    }
    const wire::SparseLevel& level = levelAt(depth);
    const int64_t size = sizes_[depth];
    const auto start = [&](int64_t parent) {
      return level.compressed() ? positionAt(level.segments_type(), level.segments(), parent) : parent * size;
    };
    const int64_t first = start(node);
    const int64_t last = start(node + 1);
    require(first >= 0 && first <= last && last - first <= size, "the segments of a sparse tensor are damaged");
    for (int64_t child = first; child < last; ++child) {
      const int64_t index =
          level.compressed() ? positionAt(level.indices_type(), level.indices(), child) : child - first;
      require(index >= 0 && index < size, "a sparse tensor has the index ", index, " on an axis of ", size);
      visit(depth + 1, child, offset + index * strides_[depth]);
    }
  }

  const wire::Sparsity& sparsity_;
  const Tensor& values_;
  int64_t valueCount_;
  size_t elementSize_;
  /// For each level.
  Dims sizes_;
  Dims strides_;
};

}  // namespace

Tensor densify(const wire::Sparsity& sparsity, const Shape& shape, const Tensor& values) {
  return Densifier(sparsity, shape, values).dense;
}

}  // namespace ocellus::tflite
