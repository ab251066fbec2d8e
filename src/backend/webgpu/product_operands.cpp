#include "backend/webgpu/product_operands.h"

#include <algorithm>

#include "backend/webgpu/elementwise.h"
#include "backend/webgpu/expressions.h"
#include "backend/webgpu/quantize.h"
#include "backend/webgpu/words.h"
#include "ops/elementwise.h"
#include "ops/integer_product.h"

namespace ocellus::webgpu {
namespace {

using Input = ops::ProductInput;

/// An expression for four of a value from `row` and `first`, which is a multiple of four if `isAligned`.
std::string fourOf(Shader& shader, ValueId value, std::string_view row, std::string_view first, bool isAligned,
                   int64_t multiplier = 1) {
  const Tensor& tensor = shader.graph.tensor(value);
  const std::string lanes =
      text("$Four(`$x_one($row, min(($first + #)", multiplier > 1 ? " / $times" : "", ", $last))`)");
  return withLanes(shader, isAligned ? "$x_four($row, $first)" : lanes,
                   {{"x", shader.read(value)},
                    {"Four", wgslTypeOfFour(tensor.dtype())},
                    {"row", row},
                    {"first", first},
                    {"times", multiplier},
                    {"last", densePitch(tensor.shape()) - 1}});
}

/// `operation`, followed by an input that has one number or one for each column. Nothing if it is absent.
std::string withNumbers(Shader& shader, const Node& node, std::string_view operation, size_t input,
                        std::string_view column = "column", bool isAligned = true) {
  const ValueId value = ops::isIntegerProduct(&node) ? node.inputs[input] : kNone;
  if (value == kNone) return "";
  // Only a scale may be inlined.
  if (shader.graph.tensor(value).count() == 1)
    return text(operation, shader.read(value), input == Input::Scale ? "_four(0, 0)[0]" : "_raw(0)");
  return text(operation, fourOf(shader, value, "0", column, isAligned));
}

/// Floats become [matrices, depth, columns]. Bytes become [matrices, fours of depth, columns, 4], and unsigned.
template <class T>
void pack(const Tensor& source, const Product& product, bool columnsLast, T* packed) {
  constexpr size_t kColumnsPerPass = 16;
  constexpr bool kIsByte = sizeof(T) == 1;
  const auto columns = static_cast<size_t>(product.columns);
  const auto taps = static_cast<size_t>(product.taps);
  const auto channels = static_cast<size_t>(product.channels);
  const size_t width = roundUp<size_t>(columns, 4);
  const size_t run = roundUp<size_t>(channels, 4);
  const size_t columnStep = columnsLast ? 1 : taps * channels;
  const size_t depthStep = columnsLast ? columns : 1;
  const uint8_t flip = source.dtype() == DType::Int8 ? 0x80 : 0;
  const auto* matrix = reinterpret_cast<const T*>(source.data());
  for (const T* end = matrix + source.count(); matrix != end; matrix += columns * taps * channels) {
    for (size_t first = 0; first < columns; first += kColumnsPerPass) {
      const size_t last = std::min(first + kColumnsPerPass, columns);
      for (size_t k = 0; k < taps * channels; ++k) {
        const size_t depth = k / channels * run + k % channels;
        const T* from = matrix + k * depthStep;
        T* to = packed + (kIsByte ? depth / 4 * 4 * width + depth % 4 : depth * width);
        for (size_t column = first; column < last; ++column) {
          if constexpr (kIsByte) {
            to[column * 4] = from[column * columnStep] ^ flip;
          } else {
            to[column] = from[column * columnStep];
          }
        }
      }
    }
    packed += taps * run * width;
  }
}

std::string packedWeights(Shader& shader, ValueId weight, const Product& product, const WeightLayout& layout,
                          size_t count) {
  const DType dtype = shader.graph.tensor(weight).dtype();
  const std::string form = text(Dims{product.columns, product.taps, product.channels}, layout.columnsLast, layout.form);
  const auto packFloats = [product, layout](const Tensor& source, float* packed) {
    pack(layout.rearrange ? layout.rearrange(source) : source, product, layout.columnsLast, packed);
  };
  const auto packBytes = [product, columnsLast = layout.columnsLast](const Tensor& source, uint32_t* packed) {
    pack(source, product, columnsLast, reinterpret_cast<uint8_t*>(packed));
  };
  const bool isFloat = dtype == DType::Float32;
  return shader.fill(isFloat ? "let w = $w(((matrix * $fours + step) * 4 + lane) * $width + (column >> 2));"
                             : R"(let bytes = $w[(matrix * $fours + step) * $width + (column >> 2)];
  let w = vec4i((bytes >> vec4u(u32(lane) * 8)) & vec4u(255)) - $flip;)",
                     {{"w", isFloat ? shader.floatWeights(weight, form, count, packFloats)
                                    : shader.wordWeights(weight, form, count / 4, packBytes)},
                      {"fours", product.depthFours()},
                      {"width", product.columnFours()},
                      {"flip", dtype == DType::Int8 ? 128 : 0}});
}

std::string plainWeights(Shader& shader, ValueId weight, const Product& product, bool columnsLast) {
  const std::string code = columnsLast
                               ? R"(let k = step * 4 + lane;
  let w = select($Four(), $w_four(matrix * $channels + min(k, $channels - 1), column), k < $channels);)"
                               : divide(shader, "tap", "four", "step", product.foursPerTap(), product.depthFours()) +
                                     "let w = $Four(`$w_four((matrix * $columns + min(column + #, $columns - 1)) * "
                                     "$taps + tap, four * 4)[lane]`);";
  return withLanes(shader, code,
                   {{"w", shader.read(weight, columnsLast ? product.columns : product.channels)},
                    {"Four", wgslTypeOfFour(shader.graph.tensor(weight).dtype())},
                    {"columns", product.columns},
                    {"taps", product.taps},
                    {"channels", product.channels}});
}

}  // namespace

std::string defineInput(Shader& shader, const Node& node, int64_t channels, int64_t multiplier) {
  const Call call = shader.graph.call(node);
  const bool isGrouped = channels < call.shape(0).back();
  const bool isWhole = channels % 4 == 0;
  const std::string first =
      isGrouped ? shader.fill("group * $channels + channel", {{"channels", channels}}) : "channel";
  std::string four =
      fourOf(shader, node.inputs[0], "row", first, multiplier == 1 && (isWhole || !isGrouped), multiplier);
  four += withNumbers(shader, node, " - ", Input::XZero);
  if (!isWhole && (isGrouped || ops::isIntegerProduct(&node))) {
    four = text("select($Four(), ", four, ", vec4i(0, 1, 2, 3) < vec4i($channels - channel))");
  }
  std::string name = shader.newName();
  shader.add(text("fn $name(row: i32, group: i32, channel: i32) -> $Four { return ", four, "; }\n"),
             {{"name", name}, {"Four", sumsOf(call)}, {"channels", channels}});
  return name;
}

int64_t packedCount(const Product& product) { return product.depthFours() * product.columnFours() * 16; }

std::string defineWeights(Shader& shader, const Node& node, const Product& product, const WeightLayout& layout) {
  const ValueId weight = node.inputs[Input::Weight];
  const Tensor& tensor = shader.graph.tensor(weight);
  const int64_t matrices = layout.isGrouped
                               ? product.batches
                               : elementCount(tensor.shape()) / (product.columns * product.taps * product.channels);
  const int64_t count = matrices * packedCount(product);
  const bool fits = count * static_cast<int64_t>(elementSize(tensor.dtype())) <= shader.lowering.options.maxBufferBytes;
  const std::string read = layout.rearrange || (tensor.hasData() && fits && !layout.staysPlain)
                               ? packedWeights(shader, weight, product, layout, toSize(count))
                               : plainWeights(shader, weight, product, layout.columnsLast);
  const bool inGroups = layout.isGrouped && product.batches > 1;
  const std::string column =
      inGroups ? shader.fill("batch * $columns + column", {{"columns", product.columns}}) : "column";
  std::string name = shader.newName();
  shader.add(R"(fn $name(batch: i32, step: i32, lane: i32, column: i32) -> $Four {
  let matrix = $matrix;
  $read
  return w$lessZero;
}
)",
             {{"name", name},
              {"Four", wgslTypeOfFour(tensor.dtype())},
              {"matrix", product.batches == 1 ? "0" : layout.matrix},
              {"read", read},
              {"lessZero",
               withNumbers(shader, node, " - ", Input::WeightZero, column, !inGroups || product.columns % 4 == 0)}});
  return name;
}

std::string defineResult(Shader& shader, const Node& node) {
  if (!ops::isIntegerProduct(&node)) return defineEpilogue(shader, node);
  const Call call = shader.graph.call(node);
  const DType dtype = call.output().dtype();
  std::string body = "return sums;";
  if (dtype != DType::Int32) {
    body = "let scaled = vec4f(sums";
    if (dtype != DType::Float32) body += withNumbers(shader, node, " + ", Input::Bias);
    body += text(")", withNumbers(shader, node, " * ", Input::Scale), ";\n  return ");
    body += dtype == DType::Float32 ? defineEpilogue(shader, node) + "(scaled, row, column);"
                                    : text("vec4i(`", byteResultOf(shader, call, "scaled[#]"), "`);");
  }
  std::string name = shader.newName();
  shader.add(withLanes(shader, "fn $name(sums: vec4i, row: i32, column: i32) -> $Four {\n  $body\n}\n",
                       {{"name", name}, {"Four", wgslTypeOfFour(dtype)}, {"body", body}}));
  return name;
}

double resultReadsOf(const Call& call, size_t input) {
  const bool isScale = input == Input::Scale && call.input(Input::X).dtype() != DType::Float32;
  return isScale ? readsPerElement(call, input) : epilogueReadsOf(call, input);
}

std::string defineStore(Shader& shader, const Node& node, int64_t columns, std::string_view place) {
  const Call call = shader.graph.call(node);
  const bool isAligned = columns % 4 == 0 || columns == call.output().shape().back();
  std::string name = shader.newName();
  shader.add(text(R"(fn $name(batch: i32, row: i32, column: i32, sums: $Four) {
  $place
  let first = group * $columns + channel;
  )",
                  isAligned ? "$y_setFour(outRow, first, $result(sums, outRow, first));"
                            : R"(for (var lane = 0; lane < min(4, $columns - channel); lane++) {
    let at = first + lane;
    $y_setOne(outRow, at, $result($Four(sums[lane]), outRow, at & ~3)[at & 3]);
  })",
                  "\n}\n"),
             {{"name", name},
              {"Four", sumsOf(call)},
              {"place", place},
              {"columns", columns},
              {"result", defineResult(shader, node)},
              {"y", shader.write(node.output())}});
  return name;
}

bool hasWgslEpilogue(const Call& call) {
  const size_t operands = call.inputs.size() - ops::firstEpilogueInput(*call.op);
  return hasWgsl(call.program("epilogue"), std::vector<DType>(operands + 1, DType::Float32));
}

}  // namespace ocellus::webgpu
