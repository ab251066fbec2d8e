// The forms in which constants are stored.
#include "import/tflite_writer.h"

namespace ocellus::test::tflite_files {
namespace {

/// Multiplies its input by the weight that `add` makes.
File productWith(FunctionRef<int32_t(Tflite&)> add) {
  Tflite m;
  const int32_t x = m.tensor("x", {1, 4}), y = m.tensor("y");
  m.op(Builtin::FULLY_CONNECTED, {x, add(m)}, {y});
  return m.file({x}, {y});
}

ocellus::Tensor digits() { return tensorOf({1, 4}, {1, 10, 100, 1000}); }

/// Two rows, in blocks of two columns.
File sparse(const Indices& segments, const std::vector<uint8_t>& blocks, const std::vector<double>& values) {
  return productWith([&](Tflite& m) {
    const std::vector levels{
        CreateSparseLevel(m.fbb, false, 2),
        CreateSparseLevel(m.fbb, true, 0, Positions::Wide, CreateAxesDirect(m.fbb, &segments).Union(),
                          Positions::Octets, CreateOctetsDirect(m.fbb, &blocks).Union()),
        CreateSparseLevel(m.fbb, false, 2)};
    const Indices order{0, 1, 2};
    const Indices blockAxes{1};
    const auto sparsity = CreateSparsityDirect(m.fbb, &order, &blockAxes, &levels);
    return m.special({2, 4}, bytesOf(values), [&](TensorBuilder& tensor) { tensor.add_sparsity(sparsity); });
  });
}

TEST(TfliteWeights, Sparse) {
  const File file = sparse({0, 1, 2}, {1, 0}, {1, 2, 3, 4});
  EXPECT_TRUE(gives(file, digits(), tensorOf({1, 2}, {2100, 43})));
  EXPECT_TRUE(gives(sparse({0, 0, 0}, {}, {}), digits(), tensorOf({1, 2}, {0, 0})));
  EXPECT_TRUE(loadFailsWith(sparse({0, 1, 2}, {1, 2}, {1, 2, 3, 4}), InvalidModel, "the index 2 on an axis of 2"));
  EXPECT_TRUE(loadFailsWith(sparse({0, 1, 2}, {1, 0}, {1, 2, 3}), InvalidModel, "too few values"));
  EXPECT_TRUE(loadFailsWith(sparse({0, 1}, {1, 0}, {1, 2, 3, 4}), InvalidModel, "too short"));
  EXPECT_TRUE(loadFailsWith(sparse({0, 2, 1}, {1, 0}, {1, 2, 3, 4}), InvalidModel, "segments"));
  expectCorruptCopiesToBeHandled(file);
}

TEST(TfliteWeights, NarrowIntegersStartInTheLowBits) {
  const auto fileOf = [](ElementType type, const File& bytes) {
    return productWith([&](Tflite& m) { return m.tensor("w", {1, 4}, type, bytes, m.quantization({2}, {0})); });
  };
  EXPECT_TRUE(gives(fileOf(ElementType::Int4, {0x21, 0xf7}), digits(), tensorOf({1, 1}, {2 * (721 - 1000)})));
  EXPECT_TRUE(gives(fileOf(ElementType::Uint4, {0x21, 0x97}), digits(), tensorOf({1, 1}, {2 * 9721})));
  EXPECT_TRUE(gives(fileOf(ElementType::Int2, {0b01'00'10'11}), digits(), tensorOf({1, 1}, {2 * (1000 - 21)})));
  EXPECT_TRUE(loadFailsWith(fileOf(ElementType::Int4, {0x21}), InvalidModel, "has 1 bytes"));
}

TEST(TfliteWeights, BlocksHaveTheirOwnScalesAndZeroPoints) {
  const File file = productWith([](Tflite& m) {
    const auto blocks = CreateBlocks(m.fbb, m.constant({1, 2}, {1, 2}), m.constant({1, 2}, {0, 1}, DType::Int32), 2);
    return m.tensor("w", {1, 4}, ElementType::Int4, {0x21, 0x43},
                    CreateQuantization(m.fbb, 0, 0, QuantizationDetails::Blocks, blocks.Union()));
  });
  EXPECT_TRUE(gives(file, digits(), tensorOf({1, 1}, {6421})));
  expectCorruptCopiesToBeHandled(file);
}

TEST(TfliteWeights, External) {
  const auto fileOf = [](uint64_t offset) {
    return productWith([&](Tflite& m) { return m.external({1, 4}, "weights.bin", offset, 16); });
  };
  const File contents = bytesOf({0, 1, 2, 3, 4});
  const auto weights = std::make_shared<WeightFiles>();
  ocellus::Buffer buffer(contents.size());
  std::ranges::copy(contents, buffer.data());
  weights->add("weights.bin", std::move(buffer));
  EXPECT_TRUE(gives(fileOf(4), digits(), tensorOf({1, 1}, {4321}), {.weights = weights}));
  EXPECT_TRUE(loadFailsWith(fileOf(8), InvalidModel, "'weights.bin' is cut off", {.weights = weights}));
  EXPECT_THROW(loadBytes(fileOf(4)), MissingWeights);
}

}  // namespace
}  // namespace ocellus::test::tflite_files
