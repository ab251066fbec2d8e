// Floats times weights that stay packed. A row or two are multiplied straight from the codes. For
// more, a few panels at a time are widened in the first cache and handed to the float product.
#include "backend/cpu/patch_product.h"
#include "backend/cpu/weights.h"
#include "base/arithmetic.h"
#include "kernels/gemm.h"
#include "kernels/packed_gemm.h"
#include "ops/packed_matrix.h"

namespace ocellus::cpu {
namespace {

using kernels::kPanelWidth;

constexpr size_t kScales = 3;
constexpr size_t kOffsets = 4;
constexpr size_t kMaxVectorRows = 2;
constexpr size_t kWidenedFloats = 4'096;
/// Each block of rows widens the weights anew.
constexpr size_t kMaxRows = 240;

bool supports(const Call& call) { return call.op == &ops::kPackedMatMul; }

size_t outputsOf(const Call& call) { return static_cast<size_t>(call.shape(1)[0]); }

kernels::CodePanels layoutOf(const Call& call) {
  const int64_t bits = call.integer("bits");
  const int64_t block = roundUp(std::min(call.integer("block"), call.integer("columns")), 32 / bits);
  return {static_cast<size_t>(bits), static_cast<size_t>(call.integer("columns")), static_cast<size_t>(block)};
}

void lower(Lowering& lowering) {
  const kernels::CodePanels layout = layoutOf(lowering.call);
  const Epilogue epilogue(lowering, true);
  const size_t outputs = outputsOf(lowering.call);
  const size_t count = lowering.call.output().count() / outputs;
  const bool byVectors = count <= kMaxVectorRows;
  const double cycles = static_cast<double>(outputs) * static_cast<double>(layout.depth) / (byVectors ? 4 : 8);
  const ProductTasks tasks(lowering, count, kMaxRows, outputs, cycles, true, false);
  const size_t chunk = std::max<size_t>(kWidenedFloats / layout.depth / kPanelWidth, 1) * kPanelWidth;
  const size_t scratchFloats =
      byVectors ? kernels::codeVectorScratch(layout) : chunk * layout.depth + layout.paddedDepth() * kPanelWidth;

  lowering.addStep(
      byVectors ? "matmul.packed.vector" : "matmul.packed", tasks.count(),
      std::max(scratchFloats, epilogue.scratchFloats()),
      [=, x = lowering.input(0), packed = packedWeightOf(lowering)](size_t task, float* scratch) {
        const auto [row, rows, first, columns] = tasks.block(task);
        const auto panelOf = [&](size_t column) {
          return packed->data() + column / kPanelWidth * layout.panelFloats();
        };
        for (size_t r = row; byVectors && r < row + rows; ++r) {
          kernels::multiplyVectorByCodes(layout, x.at(r), panelOf(first), columns, epilogue.finish.at(r, first),
                                         epilogue.output.at(r, first), scratch);
        }
        for (size_t column = first; !byVectors && column < first + columns; column += chunk) {
          const size_t width = std::min(chunk, first + columns - column);
          for (size_t i = 0; i < width; i += kPanelWidth)
            kernels::widenPanel(layout, panelOf(column + i), scratch + i * layout.depth);
          kernels::gemm({x.at(row), x.pitch, scratch, epilogue.output.at(row, column), epilogue.output.pitch, rows,
                         layout.depth, width, epilogue.finish.at(row, column)});
        }
        epilogue.complete(row, first, rows, columns, scratch);
      });
}

}  // namespace

const Packing kCodePacking{
    .applies = supports,
    .floats =
        [](const Call& call) {
          const auto panels = static_cast<int64_t>(ceilDivide(outputsOf(call), kPanelWidth));
          return toSize(checkedMultiply(panels * 4, static_cast<int64_t>(layoutOf(call).panelFloats()))) / 4;
        },
    .pack =
        [](const Call& call, const float* codes, float* packed) {
          kernels::packCodes(layoutOf(call), reinterpret_cast<const uint8_t*>(codes),
                             static_cast<size_t>(call.shape(1)[1]), call.input(kScales).floats(),
                             call.input(kOffsets).floats(), outputsOf(call), packed);
        },
    .alsoReads = 1U << kScales | 1U << kOffsets,
    .replacesThem = true,
};

const Kernel kPackedMatMulKernel{supports, lower, true};

}  // namespace ocellus::cpu
