// The translations of ONNX's tensor operators that do more than call a builder. Values are worked out by hand.
#include <cmath>

#include "import/onnx_writer.h"

namespace ocellus::test {
namespace {

using enum DType;
using enum ErrorCode;

constexpr int64_t kUint8 = 2, kUint16 = 4;

TEST(OnnxTensors, ACastToFloat16Rounds) {
  EXPECT_TRUE(gives(Onnx({2}).node("Cast", {"x"}, {integer("to", kFloat16)}).file(), tensorOf({2}, {2049, 7e4}),
                    tensorOf({2}, {2048, INFINITY})));
  const File weights =
      Onnx({1}).floats("w", {5}, {2049, 2051, 7e4, 1e-9, -1}).node("Cast", {"w"}, {integer("to", kFloat16)}).file();
  EXPECT_TRUE(gives(weights, counting({1}), tensorOf({5}, {2048, 2052, INFINITY, 0, -1})));
}

TEST(OnnxTensors, BitsBecomeAFloat16ButDoNotComeFromOne) {
  EXPECT_TRUE(gives(Onnx({2}, kUint16).node("BitCast", {"x"}, {integer("to", kFloat16)}).file(26),
                    tensorOf({2}, {0x3c00, 0xc000}, Uint16), tensorOf({2}, {1, -2})));
  EXPECT_TRUE(loadFailsWith(Onnx({2}, kFloat16).node("BitCast", {"x"}, {integer("to", kUint16)}).file(26), Unsupported,
                            "16-bit float"));
}

TEST(OnnxTensors, DropoutDropsOnlyInTraining) {
  const auto run = [](int64_t training) {
    const File file = Onnx({1000})
                          .floats("ratio", {}, {0.75})
                          .initializer("training", {}, kBool, Message().packed(5, {training}))
                          .node("Dropout", {"x", "ratio", "training"}, {integer("seed", 1)})
                          .file();
    return valuesOf(runOn(*loadBytes(file), {tensorOf({1000}, std::vector<double>(1000, 1))})[0]);
  };
  EXPECT_EQ(std::ranges::count(run(0), 1), 1000);
  const std::vector<double> trained = run(1);
  EXPECT_NEAR(std::ranges::count(trained, 4), 250, 50);
  EXPECT_EQ(std::ranges::count(trained, 4) + std::ranges::count(trained, 0), 1000);
}

TEST(OnnxTensors, UniformNumbersKeepToTheirBounds) {
  const File file =
      Onnx({kUnknown}).node("RandomUniformLike", {"x"}, {real("low", 2), real("high", 5), real("seed", 1)}).file();
  const auto [least, most] = std::ranges::minmax(valuesOf(runOn(*loadBytes(file), {counting({1000})})[0]));
  EXPECT_TRUE(least >= 2 && least < 2.1 && most > 4.9 && most <= 5) << least << " to " << most;
}

TEST(OnnxTensors, ScatterTakesAMeanWithTheData) {
  const File file = Onnx({2})
                        .list("at", {0, 0})
                        .floats("updates", {2}, {3, 6})
                        .node("ScatterElements", {"x", "at", "updates"}, {word("reduction", "mean")})
                        .file(29);
  EXPECT_TRUE(gives(file, counting({2}), tensorOf({2}, {3, 1})));
}

TEST(OnnxTensors, PacksAndUnpacksTernaryCodes) {
  const std::vector<Message> ternary{integer("radix", 3), integer("group_size", 5)};
  const Tensor codes = tensorOf({7}, {0, 1, 2, 0, 1, 1, 2}, Uint8);
  const Tensor packed = tensorOf({2}, {102, 7}, Uint8);
  EXPECT_TRUE(gives(Onnx({7}, kUint8).node("Pack", {"x"}, ternary).file(29), codes, packed));
  EXPECT_TRUE(gives(Onnx({2}, kUint8).list("n", {7}).node("Unpack", {"x", "n"}, ternary).file(29), packed, codes));
  EXPECT_TRUE(loadFailsWith(Onnx({2}, kUint8).list("n", {11}).node("Unpack", {"x", "n"}, ternary).file(29),
                            InvalidModel, "cannot reshape"));
}

TEST(OnnxTensors, CountsNgramsWithSkips) {
  const auto model = [](const Dims& starts) {
    return Onnx({5}, kInt64)
        .node("TfIdfVectorizer", {"x"},
              {word("mode", "TF"), integer("min_gram_length", 1), integer("max_gram_length", 2),
               integer("max_skip_count", 1), integers("pool_int64s", {7, 7, 7, 7, 8}), integers("ngram_counts", starts),
               integers("ngram_indexes", {2, 0, 1})})
        .file();
  };
  EXPECT_TRUE(gives(model({0, 1}), tensorOf({5}, {7, 7, 8, 7, 9}, Int64), tensorOf({3}, {2, 2, 3})));
  EXPECT_TRUE(loadFailsWith(model({0, 9}), InvalidModel, "do not fit the pool"));
}

}  // namespace
}  // namespace ocellus::test
