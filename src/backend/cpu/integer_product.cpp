#include "backend/cpu/integer_product.h"

#include "backend/cpu/batch_entries.h"
#include "backend/cpu/patch_product.h"
#include "base/arithmetic.h"
#include "kernels/gemm.h"
#include "kernels/integer_gemm.h"
#include "ops/convolution.h"

namespace ocellus::cpu {
namespace {

using Input = ops::ProductInput;
using kernels::kPanelWidth;

/// The weights that one pass over a block of rows reads, and the inputs and outputs of such a block.
constexpr size_t kWeightChunkBytes = 24'576;
constexpr size_t kBlockBytes = 32'768;

/// The weight as one matrix for each group of a convolution, or the last two axes of a matmul's.
struct WeightMatrix {
  explicit WeightMatrix(const Call& call) : flip(flipOf(call.input(1).dtype()) ^ 0x80) {
    const Shape& shape = call.shape(1);
    if (call.op == &ops::kIntegerConv) {
      groups = static_cast<size_t>(call.integer("groups"));
      outputs = static_cast<size_t>(shape[0]) / groups;
      depth = call.input(1).count() / (groups * outputs);
      return;
    }
    byRows = call.integer("transposed") != 0;
    depth = static_cast<size_t>(shape[shape.size() - (byRows ? 1 : 2)]);
    outputs = static_cast<size_t>(shape[shape.size() - (byRows ? 2 : 1)]);
  }

  size_t groupBytes() const {
    return toSize(static_cast<int64_t>(ceilDivide(outputs, kPanelWidth)) *
                  static_cast<int64_t>(kernels::integerPanelBytes(depth)));
  }

  void pack(const uint8_t* weight, uint8_t* packed) const {
    for (size_t group = 0; group < groups; ++group) {
      kernels::packIntegerPanels(weight + group * outputs * depth, byRows ? 1 : outputs, byRows ? depth : 1, depth,
                                 outputs, flip, packed + group * groupBytes());
    }
  }

  uint8_t flip;
  /// Each output's weights are adjacent.
  bool byRows = true;
  size_t groups = 1;
  size_t outputs;
  size_t depth;
};

bool supports(const Call& call) {
  if (call.op != &ops::kIntegerConv && call.op != &ops::kIntegerMatMul) return false;
  return !call.shape(1).contains(0) && (call.op == &ops::kIntegerMatMul || hasSmallWindow(call));
}

bool hasOneMatrix(const Call& call) {
  return supports(call) && isStatic(call.shape(1)) &&
         (call.op == &ops::kIntegerConv || elementCount(call.shape(1).slice(0, call.input(1).rank() - 2)) == 1);
}

/// Whether any weight's zero point, as a signed byte, may be other than 0.
bool needsRowSums(const Call& call) {
  const Tensor* zeros = call.inputs[Input::WeightZero];
  const int64_t middle = call.input(1).dtype() == DType::Uint8 ? 128 : 0;
  if (zeros == nullptr) return middle != 0;
  bool symmetric = zeros->hasData();
  for (size_t i = 0, count = zeros->count(); symmetric && i < count; ++i) symmetric = zeros->integer(i) == middle;
  return !symmetric;
}

/// Rows of activations times the panels of one group.
class BlockProduct {
 public:
  explicit BlockProduct(const Lowering& lowering)
      : matrix(lowering.call),
        finish(lowering, true),
        withSums_(needsRowSums(lowering.call)),
        panelBytes_(kernels::integerPanelBytes(matrix.depth)),
        chunk_(std::max<size_t>(kWeightChunkBytes / panelBytes_, 1) * kPanelWidth) {}

  WeightMatrix matrix;
  IntegerFinish finish;

  size_t scratchBytes(size_t rows) const { return termBytes() + kernels::integerRowsScratch(rows, matrix.depth); }

  /// `row` counts in the whole output, and `firstColumn` within the group.
  void run(const uint8_t* a, size_t stride, size_t row, size_t rows, const uint8_t* panels, size_t group,
           size_t firstColumn, size_t columns, uint8_t* scratch) const {
    auto* terms = reinterpret_cast<kernels::ChannelTerms*>(scratch);
    const kernels::IntegerRows prepared = kernels::prepareIntegerRows(
        a, stride, rows, matrix.depth, finish.numbers.inputFlip, withSums_, scratch + termBytes());
    for (size_t column = firstColumn; column < firstColumn + columns; column += chunk_) {
      const size_t channel = group * matrix.outputs + column;
      const kernels::IntegerGemm job{.a = prepared,
                                     .panels = panels + column / kPanelWidth * panelBytes_,
                                     .terms = terms,
                                     .rows = rows,
                                     .depth = matrix.depth,
                                     .columns = std::min(chunk_, firstColumn + columns - column),
                                     .output = finish.output.at(row, channel)};
      kernels::findPanelTerms(finish.numbers, channel, job.columns, job.panels, job.depth, terms);
      kernels::integerGemm(job);
    }
  }

 private:
  size_t termBytes() const { return chunk_ / 4 * sizeof(kernels::ChannelTerms); }

  bool withSums_;
  size_t panelBytes_;
  size_t chunk_;
};

/// Each task packs the matrix of its own batch entry.
void lowerBatched(Lowering& lowering) {
  const BlockProduct product(lowering);
  const BatchEntries entries(lowering);
  const AxisSplit split = entries.split();
  const size_t packedBytes = product.matrix.groupBytes();
  const Blocks batches =
      lowering.split(split.outer, static_cast<double>(split.size + 8) * static_cast<double>(packedBytes) / 24);

  lowering.addStep(
      "matmul.integer.batched", batches.count(),
      std::max(packedBytes / 4 + product.scratchBytes(split.size) / 4, product.finish.epilogue.scratchFloats()),
      [=, x = lowering.input(0), weight = bytesOf(lowering.input(1))](size_t task, float* scratch) {
        auto* panels = reinterpret_cast<uint8_t*>(scratch);
        for (size_t batch = batches.first(task); batch < batches.first(task + 1); ++batch) {
          product.matrix.pack(weight + entries.offset(1, batch), panels);
          product.run(bytesOf(x) + entries.offset(0, batch), x.pitch, batch * split.size, split.size, panels, 0, 0,
                      split.inner, panels + packedBytes);
          product.finish.epilogue.complete(batch * split.size, 0, split.size, split.inner, scratch);
        }
      });
}

bool isPointwise(const kernels::WindowedBytes& input) {
  return std::ranges::all_of(std::array{input.down, input.across}, [](const kernels::Slide& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.before == 0 && axis.output == axis.input;
  });
}

void lower(Lowering& lowering) {
  const Call& call = lowering.call;
  if (kIntegerDepthwisePacking.applies(call)) return lowerIntegerDepthwise(lowering);
  const BlockProduct product(lowering);
  const WeightMatrix& matrix = product.matrix;
  const bool isConv = call.op == &ops::kIntegerConv;
  const kernels::WindowedBytes input =
      isConv ? windowedInput(lowering, static_cast<size_t>(call.shape(1)[3]))
             : kernels::WindowedBytes{bytesOf(lowering.input(0)), lowering.input(0).pitch, matrix.depth};
  const bool gathers = isConv && !isPointwise(input);

  const size_t width = matrix.groups * matrix.outputs;
  const size_t pixels = call.output().count() / width;
  const double cycles = static_cast<double>(width) * (static_cast<double>(matrix.depth) / 24 + 0.5);
  const size_t maxRows =
      std::max<size_t>(kBlockBytes / (matrix.depth + width * product.finish.output.elementSize()), gathers ? 48 : 144);
  const ProductTasks tasks(lowering, pixels, maxRows, matrix.outputs, cycles, matrix.groups == 1, gathers);
  const size_t patchBytes =
      gathers
          ? roundUp<size_t>(toSize(static_cast<int64_t>(tasks.maxRows()) * static_cast<int64_t>(matrix.depth)), 16) + 16
          : 0;

  lowering.addStep(
      !isConv ? "matmul.integer" : (gathers ? "conv.integer.patches" : "conv.integer.pointwise"), tasks.count(),
      std::max(patchBytes / 4 + product.scratchBytes(tasks.maxRows()) / 4, product.finish.epilogue.scratchFloats()),
      [=, packed = packedWeightOf(lowering), groupBytes = matrix.groupBytes()](size_t task, float* scratch) {
        const auto [row, rows, column, columns] = tasks.block(task);
        auto* patches = reinterpret_cast<uint8_t*>(scratch);
        kernels::WindowedBytes part = input;
        for (size_t group = 0; group < product.matrix.groups; ++group, part.data += part.channels) {
          if (gathers) kernels::gatherBytePatches(part, product.finish.numbers.padding(), row, rows, patches);
          product.run(gathers ? patches : part.data + row * part.pitch, gathers ? product.matrix.depth : part.pitch,
                      row, rows, reinterpret_cast<const uint8_t*>(packed->data()) + group * groupBytes, group, column,
                      columns, patches + patchBytes);
        }
        product.finish.epilogue.complete(row, column, rows, columns * product.matrix.groups, scratch);
      });
}

}  // namespace

kernels::ByteLevels byteLevelsOf(const Call& call) {
  const auto [levels, zero] = ops::ByteResult::of(call);
  const uint8_t flip = flipOf(levels.dtype);
  return kernels::ByteLevels::of(static_cast<int32_t>(zero + flip), static_cast<uint8_t>(levels.lowest + flip),
                                 static_cast<uint8_t>(levels.highest + flip), flip);
}

IntegerFinish::IntegerFinish(const Lowering& lowering, bool kernelAddsResidual)
    : epilogue(lowering, kernelAddsResidual) {
  using enum kernels::IntegerOutput::Kind;
  const Call& call = lowering.call;
  const DType dtype = call.output().dtype();
  output = {dtype == DType::Int32 ? Sums : (dtype == DType::Float32 ? Floats : Bytes), bytesOf(epilogue.output),
            epilogue.output.pitch * elementSize(dtype), byteLevelsOf(call), epilogue.finish};
  const auto isVector = [&](size_t input) { return call.inputs[input] != nullptr && call.input(input).count() != 1; };
  const float* bias = lowering.input(Input::Bias).data;
  numbers = {.integerBias = isByte(dtype) ? reinterpret_cast<const int32_t*>(bias) : nullptr,
             .bias = isByte(dtype) ? nullptr : bias,
             .scale = lowering.input(Input::Scale).data,
             .scalePerChannel = isVector(Input::Scale),
             .inputZero = bytesOf(lowering.input(Input::XZero)),
             .inputFlip = flipOf(call.input(Input::X).dtype()),
             .weightZero = bytesOf(lowering.input(Input::WeightZero)),
             .weightZeroPerChannel = isVector(Input::WeightZero),
             .weightFlip = static_cast<uint8_t>(flipOf(call.input(Input::Weight).dtype()) ^ 0x80)};
}

bool hasSmallWindow(const Call& call) {
  constexpr int64_t kLimit = 1 << 28;
  return std::ranges::all_of(ops::convWindow(call), [](const ops::WindowAxis& axis) {
    return axis.input < kLimit && axis.span() < kLimit && axis.output * axis.kernel < kLimit;
  });
}

kernels::WindowedBytes windowedInput(const Lowering& lowering, size_t channels) {
  const auto slideOf = [](const ops::WindowAxis& axis) {
    return kernels::Slide{static_cast<int32_t>(axis.input),    static_cast<int32_t>(axis.output),
                          static_cast<int32_t>(axis.kernel),   static_cast<int32_t>(axis.stride),
                          static_cast<int32_t>(axis.dilation), static_cast<int32_t>(axis.before)};
  };
  const auto [down, across] = ops::convWindow(lowering.call);
  return {bytesOf(lowering.input(0)), lowering.input(0).pitch, channels, slideOf(down), slideOf(across)};
}

const Packing kIntegerPacking{
    hasOneMatrix,
    [](const Call& call) {
      const WeightMatrix matrix(call);
      return toSize(static_cast<int64_t>(matrix.groupBytes()) * static_cast<int64_t>(matrix.groups)) / 4;
    },
    [](const Call& call, const float* weight, float* packed) {
      WeightMatrix(call).pack(reinterpret_cast<const uint8_t*>(weight), reinterpret_cast<uint8_t*>(packed));
    },
};

const Kernel kIntegerProductKernel{hasOneMatrix, lower, true};
const Kernel kBatchedIntegerKernel{[](const Call& call) { return supports(call) && !hasOneMatrix(call); }, lowerBatched,
                                   false};

}  // namespace ocellus::cpu
