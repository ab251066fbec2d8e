#include "backend/webgpu/packed_matrix.h"

#include <algorithm>
#include <cstring>

#include "backend/webgpu/kernel.h"
#include "ops/packed_matrix.h"

namespace ocellus::webgpu {
namespace {

/// The rows of a constant, cut into words, as [words, rows in whole fours].
std::string transposedWords(Shader& shader, ValueId constant) {
  const Tensor& tensor = shader.graph.tensor(constant);
  const auto rows = static_cast<size_t>(tensor.shape()[0]);
  const size_t rowBytes = tensor.byteSize() / rows;
  const size_t width = roundUp<size_t>(rows, 4);
  const auto pack = [=](const Tensor& source, uint32_t* packed) {
    for (size_t row = 0; row < rows; ++row) {
      const uint8_t* bytes = source.data() + row * rowBytes;
      uint32_t* word = packed + row;
      for (size_t i = 0; i < rowBytes / 4; ++i, word += width) std::memcpy(word, bytes + i * 4, 4);
      if (rowBytes % 4 != 0) std::memcpy(word, bytes + rowBytes / 4 * 4, rowBytes % 4);
    }
  };
  return shader.wordWeights(constant, "words", ceilDivide<size_t>(rowBytes, 4) * width, pack);
}

void defineUnpack(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  const int64_t columns = call.integer("columns");
  shader.add(R"(fn $name_one(row: i32, column: i32) -> f32 {
  let k = min(column, $last);
  let code = (u32($codes_one(row, (k * $bits) >> 3)) >> u32((k * $bits) & 7)) & u32($mask);
  return f32(code) * $scales_one(row, k / $block) + $offsets_one(row, k / $block);
}
fn $name_four(row: i32, k: i32) -> vec4f {
  return vec4f($name_one(row, k), $name_one(row, k + 1), $name_one(row, k + 2), $name_one(row, k + 3));
}
)",
             {{"name", name},
              {"codes", shader.read(node.inputs[0])},
              {"scales", shader.read(node.inputs[1])},
              {"offsets", shader.read(node.inputs[2])},
              {"last", columns - 1},
              {"bits", call.integer("bits")},
              {"mask", (1 << call.integer("bits")) - 1},
              {"block", std::min(call.integer("block"), columns)}});
}

}  // namespace

bool isPackedProduct(const Call& call) {
  if (call.op != &ops::kPackedMatMul) return false;
  const ops::PackedMatrix matrix{
      kNone, kNone, kNone, call.integer("bits"), call.integer("block"), call.integer("columns")};
  return matrix.hasWholeWords() && call.input(1).rank() == 2 && call.input(1).hasData() && call.input(3).hasData() &&
         call.input(4).hasData();
}

int64_t foursPerWord(const Call& call) { return 8 / call.integer("bits"); }

std::string definePackedWeights(Shader& shader, const Node& node, const Product& product) {
  const Call call = shader.graph.call(node);
  const int64_t bits = call.integer("bits");
  const int64_t wordsPerBlock = ceilDivide(std::min(call.integer("block"), product.channels), product.span * 4);
  std::string name = shader.newName();
  shader.add(R"(fn $name(batch: i32, step: i32, lane: i32, column: i32) -> vec4f {
  $block
  let codes = ($codes[step * $width + (column >> 2)] >> vec4u(u32(lane) * $bits)) & vec4u($mask);
  let at = block * $width + (column >> 2);
  return vec4f(codes) * bitcast<vec4f>($scales[at]) + bitcast<vec4f>($offsets[at]);
}
)",
             {{"name", name},
              {"block", divide(shader, "block", "inBlock", "step", wordsPerBlock, product.depthFours())},
              {"codes", transposedWords(shader, node.inputs[1])},
              {"scales", transposedWords(shader, node.inputs[3])},
              {"offsets", transposedWords(shader, node.inputs[4])},
              {"width", product.columnFours()},
              {"bits", text(bits)},
              {"mask", text((1 << bits) - 1)}});
  return name;
}

const Kernel kUnpackKernel{
    .supports = [](const Call& call) { return call.op == &ops::kUnpack; },
    .define = defineUnpack,
    .name = "unpack",
    .cost = [](const Call& /*call*/) { return 12.0; },
};

}  // namespace ocellus::webgpu
