// Matrix products, and the 1×1 convolutions that are nothing else.
#include "ops/matmul.h"

#include <algorithm>

#include "backend/webgpu/expressions.h"
#include "backend/webgpu/packed_matrix.h"
#include "backend/webgpu/product_operands.h"
#include "ops/convolution.h"
#include "ops/integer_product.h"
#include "ops/packed_matrix.h"

namespace ocellus::webgpu {
namespace {

/// The threads that share a small product, each with a four of shared memory.
constexpr int64_t kSmallThreads = 64;
constexpr int64_t kMaxSmallWeights = 16'384;

bool isMatMul(const Call& call) { return call.op == &ops::kMatMul || call.op == &ops::kIntegerMatMul; }

bool isPointwise(const Call& call) {
  if ((call.op != &ops::kConv && call.op != &ops::kIntegerConv) || call.integer("groups") != 1) return false;
  return std::ranges::all_of(ops::convWindow(call), [](const ops::WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.input == axis.output;
  });
}

bool isProduct(const Call& call) { return (isMatMul(call) || isPointwise(call)) && hasWgslEpilogue(call); }
bool hasColumnsLast(const Call& call) { return isMatMul(call) && call.integer("transposed") == 0; }

/// Batches that share one weight are further rows.
Product productOf(const Call& call) {
  const Shape& shape = call.output().shape();
  Product product{
      .rows = elementCount(shape) / shape.back(), .columns = shape.back(), .channels = call.shape(0).back()};
  if (call.op == &ops::kPackedMatMul) {
    product.span = foursPerWord(call);
  } else if (elementCount(call.shape(1)) != product.columns * product.channels) {
    product.batches = product.rows / shape[shape.size() - 2];
    product.rows = shape[shape.size() - 2];
  }
  return product;
}

/// An expression in `batch` for the matrix of an input that it uses.
std::string matrixOf(Shader& shader, const Call& call, const Product& product, size_t input) {
  if (product.batches == 1) return "0";
  const auto batchesOf = [](const Shape& shape) { return shape.slice(0, shape.size() - 2); };
  const Shape own = batchesOf(call.shape(input));
  const Shape all = batchesOf(call.output().shape());
  return text("(", offsetOf(shader, "batch", all, broadcastStrides(own, denseStrides(own), all.size())), ")");
}

void lower(Lowering& lowering, const Node& node) {
  const Call call = lowering.graph.call(node);
  const Product product = productOf(call);
  Shader shader(lowering, node);
  const std::string left = shader.newName();
  shader.add("fn $left(batch: i32, row: i32, four: i32) -> $Four { return $x($matrix * $rows + row, 0, four * 4); }\n",
             {{"left", left},
              {"Four", sumsOf(call)},
              {"x", defineInput(shader, node, product.channels)},
              {"matrix", matrixOf(shader, call, product, 0)},
              {"rows", product.rows}});
  const std::string right =
      call.op == &ops::kPackedMatMul
          ? definePackedWeights(shader, node, product)
          : defineWeights(shader, node, product,
                          {.columnsLast = hasColumnsLast(call), .matrix = matrixOf(shader, call, product, 1)});
  const std::string place =
      shader.fill("let outRow = batch * $rows + row; let group = 0; let channel = column;", {{"rows", product.rows}});
  multiplyInTiles(shader, node, call.op->name(), product,
                  {left, right, defineStore(shader, node, product.columns, place)});
}

double readsOf(const Call& call, size_t input) {
  return input == 0 ? readsInTiles(call, productOf(call)) : resultReadsOf(call, input);
}

/// One row times a small matrix, as in a squeeze-and-excite block, takes less than a dispatch does.
bool isSmall(const Call& call) {
  if (!isProduct(call) || call.input(0).dtype() != DType::Float32) return false;
  const Product product = productOf(call);
  return product.batches * product.rows == 1 && product.columnFours() <= kSmallThreads &&
         packedCount(product) <= kMaxSmallWeights;
}

void defineSmall(Shader& shader, const Node& node, const std::string& name) {
  const Call call = shader.graph.call(node);
  const Product product = productOf(call);
  const int64_t width = product.columnFours();
  shader.add(R"(var<workgroup> $name_sums: array<vec4f, $threads>;
fn $name_four(row: i32, column: i32) -> vec4f { return $name_sums[column >> 2]; }
fn $name_compute(local: i32) {
  $place
  var sums = vec4f();
  if (z < $splits) {
    for (var k = z; k < $fours; k += $splits) {
      let a = $x(0, 0, k * 4);
      sums += mat4x4f($w(0, k, 0, x * 4), $w(0, k, 1, x * 4), $w(0, k, 2, x * 4), $w(0, k, 3, x * 4)) * a;
    }
    $name_sums[local] = sums;
  }
  workgroupBarrier();
  if (z == 0) {
    for (var split = 1; split < $splits; split++) { sums += $name_sums[split * $width + x]; }
    $name_sums[x] = $result(sums, 0, x * 4);
  }
  workgroupBarrier();
}
)",
             {{"name", name},
              {"threads", text(kSmallThreads)},
              {"place", divide(shader, "z", "x", "local", width, Tiling::kThreads)},
              {"splits", std::min(kSmallThreads / width, product.depthFours())},
              {"fours", product.depthFours()},
              {"width", width},
              {"x", defineInput(shader, node, product.channels)},
              {"w", defineWeights(shader, node, product, {.columnsLast = hasColumnsLast(call), .staysPlain = true})},
              {"result", defineResult(shader, node)}});
  shader.addPrologue(name + "_compute(local);\n");
}

}  // namespace

const Kernel kSmallProductKernel{
    .supports = isSmall,
    .define = defineSmall,
    .name = "small product",
    .cost = [](const Call& call) { return static_cast<double>(call.shape(0).back()); },
    .readsOf =
        [](const Call& call, size_t input) {
          return input == 0 ? static_cast<double>(productOf(call).columnFours()) : resultReadsOf(call, input);
        },
    .hasPrologue = true,
};

const Kernel kMatMulKernel{
    .supports = isProduct,
    .lower = lower,
    .readsOf = readsOf,
    .packs = kPacksWeight,
    .takesPrologues = true,
};

const Kernel kPackedMatMulKernel{
    .supports = [](const Call& call) { return isPackedProduct(call) && hasWgslEpilogue(call); },
    .lower = lower,
    .readsOf = readsOf,
    .packs = kPacksCodesAndScales,
    .takesPrologues = true,
};

}  // namespace ocellus::webgpu
