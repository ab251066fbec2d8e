// The data movement whose result is a simple function of the position, so that it can happen in
// the shader that reads it. The rest is in copy.cpp.
#include "backend/webgpu/expressions.h"
#include "backend/webgpu/words.h"
#include "ops/bit_cast.h"
#include "ops/pad.h"

namespace ocellus::webgpu {
namespace {

/// The one region that is all of the output, in order, if each row of the output is within its last axis.
std::optional<Region> wholeRegion(const Call& call) {
  if (call.op->regions == nullptr) return {};
  std::vector<Region> regions = call.op->regions(call, CallStrides::dense(call));
  if (regions.size() != 1) return {};
  Region& region = regions[0];
  if (!sameWalk(region.extent, region.target.strides, denseStrides(region.extent))) return {};
  mergeAxes(region.extent, {&region.source.strides, 1}, 1);
  if (region.extent.back() % densePitch(call.output().shape()) != 0) return {};
  return region;
}

/// Whether each four of the output is a four of the input.
bool movesFours(const Call& call, const Region& region) {
  const int64_t from = densePitch(call.shape(region.input));
  const int64_t to = densePitch(call.output().shape());
  const Dims& strides = region.source.strides;
  const auto startsAtMultiples = [&](int64_t unit) {
    return from % unit == 0 && to % unit == 0 && region.source.offset % unit == 0 &&
           std::all_of(strides.begin(), strides.end() - 1, [&](int64_t stride) { return stride % unit == 0; });
  };
  return strides.back() == 1 && (startsAtMultiples(4) || (from == to && startsAtMultiples(from)));
}

void defineRegion(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  const Region region = wholeRegion(call).value_or(Region());
  const ValueId source = node.inputs[region.input];
  const bool fours = movesFours(call, region);
  defineFour(shader, node, name,
             text("\nlet index = row * $columns + column;\nlet at = $start + $offset;\nreturn ",
                  fours ? "$x_four(at / $inputColumns, at % $inputColumns);"
                        : "$Four(`$x(at + min(#, $columns - 1 - column) * $step)`);"),
             {{"columns", densePitch(call.output().shape())},
              {"inputColumns", densePitch(call.shape(region.input))},
              {"start", region.source.offset},
              {"offset", offsetOf(shader, "index", region.extent, region.source.strides)},
              {"x", fours ? shader.read(source) : readElements(shader, source)},
              {"Four", wgslTypeOfFour(call.output().dtype())},
              {"step", region.source.strides.back()}});
}

double readsOfRegion(const Call& call, size_t input) {
  const Region region = wholeRegion(call).value_or(Region());
  return input == region.input ? readsPerElement(call, input, movesFours(call, region) ? 1 : 4) : 0;
}

Dims paddingBefore(const Call& call) { return ops::padAmounts(call).value_or(ops::PadAmounts()).before; }

bool padsFours(const Call& call) {
  return call.op == &ops::kPad && call.choice<ops::PadMode>("mode") == ops::PadMode::Constant &&
         call.input(0).rank() > 0 && paddingBefore(call).back() % 4 == 0;
}

void definePad(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  const Shape& from = call.shape(0);
  const Shape& to = call.output().shape();
  const Dims before = paddingBefore(call);
  // From the last axis on, as long as any axis that is left is padded.
  std::string axes;
  int64_t stride = 1;
  for (size_t axis = from.size() - 1; axis-- > 0; stride *= from[axis]) {
    if (from.slice(0, axis + 1) == to.slice(0, axis + 1) && before.slice(0, axis + 1) == Dims::filled(axis + 1, 0))
      break;
    axes += shader.fill(
        "position = rest % $to - $before; rest /= $to; source += position * $stride;"
        "inside = inside && u32(position) < u32($from);\n",
        {{"to", to[axis]}, {"before", before[axis]}, {"stride", stride}, {"from", from[axis]}});
  }
  defineFour(shader, node, name, R"(
  let at = column - $before;
  var inside = u32(at) < u32($columns);
  var rest = row; var source = 0; var position = 0;
  $axes let value = $value_at(0);
  if (!inside) { return $Four(`value`); }
  let x = $x_four(source + rest * $stride, at);
  return $Four(`select(value, x[#], at + # < $columns)`);)",
             {{"before", before.back()},
              {"columns", from.back()},
              {"axes", axes},
              {"value", shader.read(node.inputs.back())},
              {"Four", wgslTypeOfFour(call.output().dtype())},
              {"x", shader.read(node.inputs[0])},
              {"stride", stride}});
}

bool keepsElementSize(const Call& call) {
  return call.op == &ops::kBitCast && elementSize(call.input(0).dtype()) == elementSize(call.output().dtype());
}

void defineBitCast(Shader& shader, const Node& node, const std::string& name) {
  const DType dtype = shader.graph.tensor(node.output()).dtype();
  defineFour(shader, node, name, "let x = bitcast<$Four>($x_four(row, column)); return $Four(`$wrapped`);",
             {{"Four", wgslTypeOfFour(dtype)},
              {"x", shader.read(node.inputs[0])},
              {"wrapped", castOf(shader, "x[#]", wordType(dtype), dtype)}});
}

}  // namespace

const Kernel kRegionKernel{
    .supports = [](const Call& call) { return wholeRegion(call).has_value(); },
    .define = defineRegion,
    .name = "copy",
    .cost = costOfLoads<1>,
    .readsOf = readsOfRegion,
};

const Kernel kPadKernel{
    .supports = padsFours,
    .define = definePad,
    .name = "pad",
    .cost = costOfLoads<1>,
    .readsOf = readsFirstInput<1>,
    // Otherwise its input would be stored inside its output, and could not be inlined.
    .needsDense = true,
};

const Kernel kBitCastKernel{
    .supports = keepsElementSize,
    .define = defineBitCast,
    .name = "bit_cast",
    .cost = costOfLoads<1>,
    .readsOf = readsFirstInput<1>,
};

}  // namespace ocellus::webgpu
