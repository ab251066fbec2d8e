// A task packs the keys and values of one head, and then takes its queries a block at a time through
// both products and the softmax, so that only the scores of that block ever exist.
#include "ops/attention.h"

#include <cmath>
#include <limits>

#include "backend/cpu/program_runner.h"
#include "base/arithmetic.h"
#include "kernels/attention.h"
#include "kernels/gemm.h"
#include "kernels/strided_copy.h"

namespace ocellus::cpu {
namespace {

using namespace kernels;
using namespace ops;

constexpr size_t kBlockQueries = 2 * kGemmRowMultiple;
/// The packed keys, and then the weights, that a block's tiles go through together: well inside the
/// first cache.
constexpr size_t kChunkFloats = 6'144;
constexpr size_t kChunkKeys = kChunkFloats / kBlockQueries;
/// With so few queries, packing costs more than it saves.
constexpr int64_t kMaxUnpackedQueries = 3;

class Attention {
 public:
  explicit Attention(const Lowering& lowering)
      : geometry_(lowering.call),
        zeroRows_(lowering.call.choice<ZeroRows>("zero_rows")),
        program_(lowering.call.program("scores")),
        output_(lowering.output().data),
        heads_(toSize(geometry_.heads)),
        queries_(toSize(geometry_.queries)),
        keys_(toSize(geometry_.keys)),
        depth_(toSize(geometry_.depth)),
        valueDepth_(toSize(geometry_.valueDepth)),
        chunk_(roundUp(ceilDivide(kChunkFloats, depth_), kPanelWidth)),
        // An odd number of cache lines keeps the rows out of each other's cache sets.
        scoreStride_(roundUp<size_t>(keys_, 32) + 16),
        packs_(geometry_.queries > kMaxUnpackedQueries || !hasVectorRows(kKey, depth_) ||
               !hasVectorRows(kValue, valueDepth_)) {
    const Call& call = lowering.call;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (call.inputs[i] == nullptr) {
        inputs_.emplace_back();
        continue;
      }
      inputs_.push_back(call.input(i).borrowing(lowering.address(lowering.node.inputs[i])));
      if (i >= kFirstScoreOperand)
        operandStrides_.push_back(broadcastStrides(call.shape(i), denseStrides(call.shape(i)), 4));
    }
    const auto reserve = [&](int64_t floats) {
      const size_t start = scratchFloats_;
      scratchFloats_ = toSize(checkedAdd(static_cast<int64_t>(start), roundUp<int64_t>(floats, 16)) * 4) / 4;
      return start;
    };
    const auto rows = static_cast<int64_t>(std::min(kBlockQueries, queries_));
    reserve(static_cast<int64_t>(program_.scratchFloats()));
    queriesAt_ = reserve(rows * geometry_.depth);
    scoresAt_ = reserve(rows * static_cast<int64_t>(scoreStride_));
    keysAt_ = reserve(packs_ ? static_cast<int64_t>(packedSize(depth_, keys_)) : 0);
    valuesAt_ = reserve(packs_ ? static_cast<int64_t>(packedSize(keys_, valueDepth_)) : 0);
  }

  size_t scratchFloats() const { return scratchFloats_; }
  /// The blocks of queries are numbered through all heads of all batch entries.
  size_t blocks() const { return toSize(geometry_.batch) * heads_ * blocksPerHead(); }
  double cyclesPerBlock() const {
    const auto rows = static_cast<double>(std::min(kBlockQueries, queries_));
    return static_cast<double>(keys_) * (rows + 2) * (static_cast<double>(depth_ + valueDepth_) / 8 + 2);
  }

  void run(size_t firstBlock, size_t lastBlock, float* scratch) const {
    for (size_t index = firstBlock; index < lastBlock; ++index) {
      const size_t head = index / blocksPerHead();
      const size_t query = index % blocksPerHead() * kBlockQueries;
      Block block{head / heads_, head % heads_, query, std::min(kBlockQueries, queries_ - query), {}, scratch};
      const bool sharesHead = block.head % geometry_.views[kKey].group != 0 &&  //
                              block.head % geometry_.views[kValue].group != 0;
      if (packs_ && (index == firstBlock || (query == 0 && !sharesHead))) pack(block);
      block.keys = {visibleKeys(block, 0).first / kPanelWidth * kPanelWidth, visibleKeys(block, block.rows - 1).last};
      attend(block);
    }
  }

 private:
  struct Block {
    size_t batch;
    size_t head;
    size_t query;
    size_t rows;
    /// All that any of its queries see, from the start of a panel.
    KeyRange keys;
    float* scratch;
  };

  size_t blocksPerHead() const { return ceilDivide(queries_, kBlockQueries); }
  size_t stride(AttentionInput input, size_t axis) const {
    return static_cast<size_t>(geometry_.views[input].strides[axis]);
  }
  bool hasVectorRows(AttentionInput input, size_t length) const { return stride(input, 3) == 1 && length % 4 == 0; }

  const float* rowOf(AttentionInput input, const Block& block, size_t position) const {
    return inputs_[input].floats() + position * stride(input, 2) +
           geometry_.views[input].start(static_cast<int64_t>(block.batch), static_cast<int64_t>(block.head));
  }

  KeyRange visibleKeys(const Block& block, size_t row) const {
    const auto given = [&](AttentionInput input) { return inputs_[input].hasData() ? &inputs_[input] : nullptr; };
    return geometry_.visibleKeys(given(kKeyCounts), given(kFirstPositions), block.batch, block.query + row);
  }

  /// All that the queries of the block's head see.
  size_t packedKeys(const Block& block) const { return visibleKeys(block, queries_ - 1 - block.query).last; }

  void pack(const Block& block) const {
    const size_t keys = packedKeys(block);
    if (keys == 0) return;
    packPanels(rowOf(kKey, block, 0), stride(kKey, 3), stride(kKey, 2), depth_, keys, block.scratch + keysAt_);
    packPanels(rowOf(kValue, block, 0), stride(kValue, 2), stride(kValue, 3), keys, valueDepth_,
               block.scratch + valuesAt_);
  }

  void attend(const Block& block) const {
    const size_t outputStride = heads_ * valueDepth_;
    const Rows output{output_ + (block.batch * queries_ + block.query) * outputStride + block.head * valueDepth_,
                      outputStride};
    if (block.keys.first >= block.keys.last) return zeroFloatRows(output.data, output.pitch, block.rows, valueDepth_);
    const Rows scores{block.scratch + scoresAt_, scoreStride_};
    multiplyByKeys(block, scores);
    adjust(block, scores);
    std::array<float, kBlockQueries> factors;
    for (size_t row = 0; row < block.rows; ++row) factors[row] = exponentiateRow(block, row, scores.at(row));
    multiplyByValues(block, scores, output);
    for (size_t row = 0; row < block.rows; ++row) scaleRow(output.at(row), valueDepth_, factors[row], output.at(row));
  }

  void multiplyByKeys(const Block& block, Rows scores) const {
    const auto [first, last] = block.keys;
    float* queries = block.scratch + queriesAt_;
    copyMatrix({rowOf(kQuery, block, block.query), static_cast<ptrdiff_t>(stride(kQuery, 2)),
                static_cast<ptrdiff_t>(stride(kQuery, 3)), queries, static_cast<ptrdiff_t>(depth_), block.rows, depth_,
                sizeof(float)});
    scaleRow(queries, block.rows * depth_, static_cast<float>(geometry_.scale), queries);
    if (!packs_) {
      const StridedRows keys{rowOf(kKey, block, first), stride(kKey, 2), last - first, depth_};
      for (size_t row = 0; row < block.rows; ++row) dotRows(keys, queries + row * depth_, scores.at(row, first));
      return;
    }
    for (size_t key = first; key < last; key += chunk_) {
      gemm({queries, depth_, block.scratch + keysAt_ + key * depth_, scores.at(0, key), scores.pitch, block.rows,
            depth_, roundUp(std::min(chunk_, last - key), kPanelWidth)});
    }
  }

  void adjust(const Block& block, Rows scores) const {
    if (program_.empty()) return;
    const auto [first, last] = block.keys;
    std::array<Matrix, kMaxProgramSize> operands;
    operands[0] = {scores.at(0, first), scores.pitch, 1};
    for (size_t i = 0; i < operandStrides_.size(); ++i) {
      const Dims& strides = operandStrides_[i];
      const float* head = inputs_[kFirstScoreOperand + i].floats() + block.batch * strides[0] + block.head * strides[1];
      operands[i + 1] =
          Matrix{head, static_cast<size_t>(strides[2]), static_cast<size_t>(strides[3])}.at(block.query, first);
    }
    program_.run(operands, {scores.at(0, first), scores.pitch}, block.rows, last - first, block.scratch);
  }

  /// Gives the factor that makes the row's weights sum to 1.
  float exponentiateRow(const Block& block, size_t row, float* scores) const {
    constexpr float kHidden = -std::numeric_limits<float>::infinity();
    const auto [first, last] = visibleKeys(block, row);
    float* begin = scores + block.keys.first;
    float* end = scores + roundUp(block.keys.last, kPanelWidth);
    std::fill(begin, scores + first, kHidden);
    std::fill(std::max(begin, scores + last), end, kHidden);
    const float sum = exponentiate(begin, end - begin);
    if (std::isnan(sum) && zeroRows_ == ZeroRows::AllUndefined) {
      std::fill(begin, end, 0.0F);
      return 0;
    }
    return sum == 0 && (zeroRows_ != ZeroRows::None || first == last) ? 0 : 1 / sum;
  }

  void multiplyByValues(const Block& block, Rows weights, Rows output) const {
    const auto [first, last] = block.keys;
    if (!packs_) {
      const StridedRows values{rowOf(kValue, block, first), stride(kValue, 2), last - first, valueDepth_};
      for (size_t row = 0; row < block.rows; ++row) weighRows(values, weights.at(row, first), output.at(row));
      return;
    }
    const size_t keys = packedKeys(block);
    for (size_t key = first; key < last; key += kChunkKeys) {
      for (size_t column = 0; column < valueDepth_; column += kPanelWidth) {
        float* sums = output.at(0, column);
        gemm({.a = weights.at(0, key),
              .aStride = weights.pitch,
              .panels = block.scratch + valuesAt_ + column * keys + key * kPanelWidth,
              .c = sums,
              .cStride = output.pitch,
              .rows = block.rows,
              .depth = std::min(kChunkKeys, last - key),
              .columns = std::min(kPanelWidth, valueDepth_ - column),
              .finish = {.residual = key == first ? nullptr : sums, .residualStride = output.pitch}});
      }
    }
  }

  AttentionGeometry geometry_;
  ZeroRows zeroRows_;
  ProgramRunner program_;
  /// An absent one has no data.
  std::vector<Tensor> inputs_;
  std::vector<Dims> operandStrides_;
  float* output_;
  size_t heads_;
  size_t queries_;
  size_t keys_;
  size_t depth_;
  size_t valueDepth_;
  size_t chunk_;
  size_t scoreStride_;
  bool packs_;
  /// Places in a thread's scratch memory, after that of the program.
  size_t queriesAt_;
  size_t scoresAt_;
  size_t keysAt_;
  size_t valuesAt_;
  size_t scratchFloats_ = 0;
};

void lower(Lowering& lowering) {
  const Attention attention(lowering);
  const Blocks blocks = lowering.split(attention.blocks(), attention.cyclesPerBlock());
  lowering.addStep("attention", blocks.count(), attention.scratchFloats(), [=](size_t task, float* scratch) {
    attention.run(blocks.first(task), blocks.first(task + 1), scratch);
  });
}

}  // namespace

const Kernel kAttentionKernel{[](const Call& call) { return call.op == &kAttention; }, lower, false};

}  // namespace ocellus::cpu
