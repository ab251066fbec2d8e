// A transposed convolution is stride × stride ordinary ones. Each "phase" has its share of the
// kernel's taps and writes every stride-th pixel, so nothing is multiplied by inserted zeros.
#include <numeric>

#include "backend/cpu/conv.h"
#include "backend/cpu/patch_product.h"
#include "backend/cpu/slabs.h"
#include "base/arithmetic.h"
#include "kernels/gemm.h"
#include "ops/convolution.h"

namespace ocellus::cpu {
namespace {

constexpr int64_t kMaxStride = 64;

bool supports(const Call& call) {
  return call.op == &ops::kConvTranspose && !call.shape(1).contains(0) &&
         std::ranges::max(call.dims("strides")) <= kMaxStride;
}

/// The taps that land on positions with this remainder, last first. They are evenly spaced.
std::vector<int64_t> tapsOfPhase(const ops::WindowAxis& axis, int64_t phase) {
  std::vector<int64_t> taps;
  for (int64_t tap = axis.kernel; tap-- > 0;) {
    if (tap * axis.dilation % axis.stride == phase) taps.push_back(tap);
  }
  return taps;
}

struct Phase {
  std::array<int64_t, 2> remainder;
  /// A phase that no tap reaches has one of zeros, so that it gets the bias.
  std::array<std::vector<int64_t>, 2> taps;
  size_t depth;
  size_t offset;

  int64_t kernel(size_t axis) const { return std::max<int64_t>(std::ssize(taps[axis]), 1); }
};

struct Phases {
  explicit Phases(const Call& call)
      : axes(ops::convTransposeWindow(call)),
        groups(static_cast<size_t>(call.integer("groups"))),
        channels(static_cast<size_t>(call.shape(1)[3])),
        outputs(static_cast<size_t>(call.shape(1)[0]) / groups) {
    for (int64_t y = 0; y < axes[0].stride; ++y) {
      for (int64_t x = 0; x < axes[1].stride; ++x) {
        Phase& phase = all.emplace_back(Phase{{y, x}, {tapsOfPhase(axes[0], y), tapsOfPhase(axes[1], x)}, 0, floats});
        phase.depth = static_cast<size_t>(phase.kernel(0) * phase.kernel(1)) * channels;
        floats = toSize(static_cast<int64_t>(floats + kernels::packedSize(phase.depth * groups, outputs)));
      }
    }
  }

  ops::WindowAxes axes;
  size_t groups;
  size_t channels;
  size_t outputs;
  std::vector<Phase> all;
  size_t floats = 0;
};

void pack(const Call& call, const float* weight, float* packed) {
  const Phases phases(call);
  const Dims strides = denseStrides(call.shape(1));
  for (const Phase& phase : phases.all) {
    std::vector<float> matrix(phases.outputs * phase.depth);
    for (size_t group = 0; group < phases.groups; ++group) {
      forEachIndex({static_cast<int64_t>(phases.outputs), std::ssize(phase.taps[0]), std::ssize(phase.taps[1])},
                   [&](const Index& at, size_t ordinal) {
                     const Index source{static_cast<int64_t>(group * phases.outputs) + at.at(0),
                                        phase.taps[0][at.at(1)], phase.taps[1][at.at(2)], 0};
                     std::copy_n(weight + source.offset(strides), phases.channels, &matrix[ordinal * phases.channels]);
                   });
      Slabs(phase.depth, phases.outputs)
          .pack(matrix.data(), 1, phase.depth,
                packed + phase.offset + group * kernels::packedSize(phase.depth, phases.outputs));
    }
  }
}

/// The first output position that belongs to the phase.
int64_t firstOutput(const ops::WindowAxis& axis, int64_t remainder) {
  return ((remainder - axis.before) % axis.stride + axis.stride) % axis.stride;
}

/// The ordinary window that computes the phase's outputs along one axis.
ops::WindowAxis windowOfPhase(const Phases& phases, const Phase& phase, size_t i) {
  const ops::WindowAxis& axis = phases.axes[i];
  const int64_t first = firstOutput(axis, phase.remainder[i]);
  // With no taps, the window is put wholly in the padding.
  const int64_t start = phase.taps[i].empty() ? axis.input : (first - axis.position(0, phase.taps[i][0])) / axis.stride;
  return {.input = axis.input,
          .output = ceilDivide(std::max<int64_t>(axis.output - first, 0), axis.stride),
          .kernel = phase.kernel(i),
          .stride = 1,
          .dilation = axis.dilation / std::gcd(axis.dilation, axis.stride),
          .before = -start,
          .after = 0};
}

void lower(Lowering& lowering) {
  const Phases phases(lowering.call);
  const float* packed = packedWeightOf(lowering)->data();
  const Epilogue epilogue(lowering, true);
  const ops::WindowAxis down = phases.axes[0];
  const ops::WindowAxis across = phases.axes[1];
  const auto height = static_cast<size_t>(down.output);
  const auto width = static_cast<size_t>(across.output);
  const auto step = static_cast<size_t>(across.stride);
  const size_t outputs = phases.groups * phases.outputs;
  // These count the pixels of one phase.
  const Blocks parts = partsOfRow(ceilDivide(width, step), phases.all[0].depth + step * outputs);

  std::vector<PatchProduct> products;
  size_t scratchFloats = epilogue.scratchFloats();
  for (const Phase& phase : phases.all) {
    const ops::WindowAxes axes{windowOfPhase(phases, phase, 0), windowOfPhase(phases, phase, 1)};
    products.push_back(
        {Patches(lowering.input(0), axes, phases.channels), phases.groups, phases.outputs, packed + phase.offset});
    scratchFloats = std::max(scratchFloats, products.back().scratchFloats(parts.maxLength()));
  }

  const Blocks items = lowering.split(static_cast<size_t>(lowering.call.shape(0)[0]) * height * parts.count(),
                                      static_cast<double>(parts.maxLength()) * static_cast<double>(phases.floats) / 8 /
                                          static_cast<double>(down.stride));
  lowering.addStep("conv.transposed", items.count(), scratchFloats, [=](size_t task, float* scratch) {
    for (size_t item = items.first(task); item < items.first(task + 1); ++item) {
      const size_t row = item / parts.count();
      const size_t first = parts.first(item % parts.count());
      const size_t last = parts.first(item % parts.count() + 1);
      const auto y = static_cast<int64_t>(row % height);
      for (int64_t remainder = 0; remainder < across.stride; ++remainder) {
        const PatchProduct& product =
            products[static_cast<size_t>((y + down.before) % down.stride * across.stride + remainder)];
        const auto count = static_cast<size_t>(product.patches.axes()[1].output);
        if (count <= first) continue;
        const int64_t phaseRow =
            static_cast<int64_t>(row / height) * product.patches.axes()[0].output + y / down.stride;
        const size_t pixel = row * width + first * step + static_cast<size_t>(firstOutput(across, remainder));
        kernels::Finish finish = epilogue.finish.at(pixel, 0);
        finish.residualStride *= step;
        product.run(static_cast<size_t>(phaseRow) * count + first, std::min(last, count) - first, 0, product.outputs,
                    {epilogue.output.at(pixel), epilogue.output.pitch * step}, finish, scratch);
      }
      epilogue.complete(row * width + first * step, 0, std::min(last * step, width) - first * step, outputs, scratch);
    }
  });
}

}  // namespace

const Packing kConvTransposePacking{supports, [](const Call& call) { return Phases(call).floats; }, pack};
const Kernel kConvTransposeKernel{supports, lower, true};

}  // namespace ocellus::cpu
