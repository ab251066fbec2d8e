#include "import/tflite_writer.h"

namespace ocellus::test::tflite_files {
namespace {

File smallNetwork() {
  Tflite m;
  const int32_t x = m.tensor("x", {1, 1, 3, 1}), conv = m.tensor("conv"), y = m.tensor("y");
  m.op(Builtin::CONV_2D, {x, m.constant({1, 1, 2, 1}, {-1, 4}), m.constant({1}, {0.5})}, {conv}, Options::Conv,
       CreateConv(m.fbb, PadRule::Same, 1, 1, Activation::Relu6).Union());
  m.op(Builtin::SUM, {conv, m.constant({3}, {1, 2, -2}, DType::Int32)}, {y});
  return m.file({x}, {y});
}

TEST(TfliteImport, RunsANetworkAtAnySize) {
  EXPECT_TRUE(gives(smallNetwork(), counting({1, 1, 3, 1}), tensorOf({1, 1}, {10.5})));
  EXPECT_TRUE(gives(smallNetwork(), counting({2, 1, 1, 1}), tensorOf({2, 1}, {0.5, 0})));
}

TEST(TfliteImport, ReturnsTheTensorsThatAreAskedFor) {
  EXPECT_TRUE(
      gives(smallNetwork(), counting({1, 1, 3, 1}), tensorOf({1, 1, 3, 1}, {4.5, 6, 0}), {.outputs = {"conv"}}));
  EXPECT_TRUE(loadFailsWith(smallNetwork(), InvalidInput, "'other'", {.outputs = {"other"}}));
}

TEST(TfliteImport, ADepthwiseConvolutionMayMultiplyTheChannels) {
  Tflite m;
  const int32_t x = m.tensor("x", {1, 1, 1, 2}), y = m.tensor("y");
  m.op(Builtin::DEPTHWISE_CONV_2D, {x, m.constant({1, 1, 1, 4}, {1, 2, 3, 4}), -1}, {y}, Options::DepthwiseConv,
       CreateDepthwiseConv(m.fbb, PadRule::Valid, 1, 1).Union());
  EXPECT_TRUE(gives(m.file({x}, {y}), tensorOf({1, 1, 1, 2}, {1, 10}), tensorOf({1, 1, 1, 4}, {1, 2, 30, 40})));
}

TEST(TfliteImport, AConvolutionInBatchesIsOneDilatedConvolution) {
  Tflite m;
  const int32_t x = m.tensor("x", {1, 1, 4, 1}), batches = m.tensor("batches"), conv = m.tensor("conv"),
                y = m.tensor("y");
  const int32_t blocks = m.constant({2}, {1, 2}, DType::Int32);
  m.op(Builtin::SPACE_TO_BATCH_ND, {x, blocks, m.constant({2, 2}, {0, 0, 2, 2}, DType::Int32)}, {batches});
  m.op(Builtin::CONV_2D, {batches, m.constant({1, 1, 2, 1}, {1, 10}), -1}, {conv}, Options::Conv,
       CreateConv(m.fbb, PadRule::Valid, 1, 1).Union());
  m.op(Builtin::BATCH_TO_SPACE_ND, {conv, blocks, m.constant({2, 2}, {0, 0, 0, 1}, DType::Int32)}, {y});
  const File file = m.file({x}, {y});
  EXPECT_TRUE(gives(file, tensorOf({1, 1, 4, 1}, {1, 2, 3, 4}), tensorOf({1, 1, 5, 1}, {10, 20, 31, 42, 3})));
  EXPECT_EQ(kernelsOf(*loadBytes(file)).size(), 1);
}

TEST(TfliteImport, ComplexPortsHaveAnAxisForTheParts) {
  const auto fileOf = [](Builtin code) {
    Tflite m;
    const int32_t x = m.tensor("x", {1}, ElementType::Complex64), y = m.tensor("y", {1}, ElementType::Complex64);
    m.op(code, {x, x}, {y});
    return m.file({x}, {y});
  };
  EXPECT_TRUE(gives(fileOf(Builtin::MUL), tensorOf({1, 2}, {3, 2}), tensorOf({1, 2}, {5, 12})));
  EXPECT_TRUE(loadFailsWith(fileOf(Builtin::ADD), Unsupported, "ADD with complex numbers"));
}

TEST(TfliteImport, WidensFloat16AndQuantisedWeights) {
  for (const bool half : {true, false}) {
    Tflite m;
    const int32_t x = m.tensor("x", {1, 1}), weight = m.tensor("weight"), y = m.tensor("y");
    const int32_t stored =
        half ? m.tensor("half", {2, 1}, ElementType::Float16, {0x00, 0x3c, 0x00, 0xc0})
             : m.tensor("bytes", {2, 1}, ElementType::Int8, {3, 0xf8}, m.quantization({0.5, 0.25}, {1, 0}));
    m.op(Builtin::DEQUANTIZE, {stored}, {weight});
    m.op(Builtin::FULLY_CONNECTED, {x, weight}, {y});
    EXPECT_TRUE(gives(m.file({x}, {y}), tensorOf({1, 1}, {3}), tensorOf({1, 2}, {3, -6})));
  }
}

TEST(TfliteImport, Convolution2DTransposeBias) {
  const auto withPadding = [](uint8_t padding) {
    Tflite m;
    const int32_t x = m.tensor("x", {1, 1, 2, 1}), y = m.tensor("y");
    m.custom("Convolution2DTransposeBias", {x, m.constant({1, 1, 4, 1}, {1, 2, 3, 4}), m.constant({1}, {100})}, {y},
             {padding, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0});
    return m.file({x}, {y});
  };
  const ocellus::Tensor x = tensorOf({1, 1, 2, 1}, {1, 10});
  EXPECT_TRUE(gives(withPadding(2), x, tensorOf({1, 1, 6, 1}, {101, 102, 113, 124, 130, 140})));
  EXPECT_TRUE(gives(withPadding(1), x, tensorOf({1, 1, 4, 1}, {102, 113, 124, 130})));
}

TEST(TfliteImport, LocalResponseSumsOverChannels) {
  Tflite m;
  const int32_t x = m.tensor("x", {1, 1, 1, 3}), y = m.tensor("y");
  m.op(Builtin::LOCAL_RESPONSE_NORMALIZATION, {x}, {y}, Options::LocalResponse,
       CreateLocalResponse(m.fbb, 1, 1, 2, 1).Union());
  EXPECT_TRUE(gives(m.file({x}, {y}), counting({1, 1, 1, 3}), tensorOf({1, 1, 1, 3}, {0, 1.0 / 11, 2.0 / 11})));
}

TEST(TfliteImport, ASqueezeWithoutAxesFollowsTheInputSizes) {
  Tflite m;
  const int32_t x = m.tensor("x", {1, 2}), y = m.tensor("y");
  m.op(Builtin::SQUEEZE, {x}, {y});
  const File file = m.file({x}, {y});
  EXPECT_TRUE(gives(file, counting({1, 2}), counting({2})));
  EXPECT_TRUE(gives(file, counting({2, 2}), counting({2, 2})));
}

TEST(TfliteImport, ASignatureChoosesTheSubgraphAndTheNames) {
  Tflite m;
  const int32_t value = m.tensor("value", {1}), magnitude = m.tensor("magnitude");
  m.op(Builtin::ABS, {value}, {magnitude});
  m.endSubgraph({value}, {magnitude});
  const int32_t x = m.tensor("x", {1}), y = m.tensor("y");
  m.op(Builtin::NEG, {x}, {y});
  m.signature("negate", x, y);
  const File file = m.file({x}, {y});
  EXPECT_TRUE(gives(file, tensorOf({1}, {2}), tensorOf({1}, {2})));
  EXPECT_TRUE(gives(file, tensorOf({1}, {2}), tensorOf({1}, {-2}), {.signature = "negate"}));
  const auto session = loadBytes(file, {.import = {.signature = "negate"}});
  EXPECT_EQ(session->model().inputs[0].name, "in");
  EXPECT_EQ(session->model().outputs[0].name, "out");
  EXPECT_EQ(session->model().metadata.back().second, "negate");
  EXPECT_TRUE(loadFailsWith(file, InvalidInput, "it has 'negate'", {.signature = "other"}));
}

TEST(TfliteImport, QuantisingRoundsAwayFromZeroAndSaturates) {
  Tflite m;
  const int32_t x = m.tensor("x", {6}), q = m.quantized("q", {6}, ElementType::Int8, 0.5, 100), y = m.tensor("y");
  m.op(Builtin::QUANTIZE, {x}, {q});
  m.op(Builtin::DEQUANTIZE, {q}, {y});
  const File file = m.file({x}, {y});
  const ocellus::Tensor input = tensorOf({6}, {0.2, 0.25, -0.25, 1.25, 50, -500});
  EXPECT_TRUE(gives(file, input, tensorOf({6}, {0, 0.5, -0.5, 1.5, 13.5, -114})));
  EXPECT_TRUE(gives(file, input, tensorOf({6}, {100, 101, 99, 103, 127, -128}, DType::Int8), {.outputs = {"q"}}));
}

/// A product of uint8 with per-channel weights, into int8.
File quantizedNetwork() {
  Tflite m;
  const int32_t x = m.quantized("x", {1, 2}, ElementType::Uint8, 0.5, 128);
  const int32_t weight = m.tensor("w", {2, 2}, ElementType::Int8, {1, 2, 3, 0xfc}, m.quantization({1, 0.25}, {0, 0}));
  const int32_t bias =
      m.tensor("bias", {2}, ElementType::Int32, {2, 0, 0, 0, 8, 0, 0, 0}, m.quantization({0.5, 0.125}, {0, 0}));
  const int32_t y = m.quantized("y", {1, 2}, ElementType::Int8, 2, -10);
  m.op(Builtin::FULLY_CONNECTED, {x, weight, bias}, {y});
  return m.file({x}, {y});
}

TEST(TfliteImport, QuantisedPortsKeepTheirIntegers) {
  const auto session = loadBytes(quantizedNetwork());
  // The input stands for (2, 5), so the products are 13 and -2.5.
  EXPECT_TRUE(hasSameBits(runOn(*session, {tensorOf({1, 2}, {132, 138}, DType::Uint8)})[0],
                          tensorOf({1, 2}, {-3, -11}, DType::Int8)));
  EXPECT_EQ(std::ranges::count(kernelsOf(*session), "reference"), 0);
  const ocellus::Quantization input = session->model().inputs[0].quantization.value_or(ocellus::Quantization());
  const ocellus::Quantization output = session->model().outputs[0].quantization.value_or(ocellus::Quantization());
  EXPECT_EQ(input.scales, std::vector<float>{0.5});
  EXPECT_EQ(input.zeroPoints, std::vector<int64_t>{128});
  EXPECT_EQ(output.scales, std::vector<float>{2});
  EXPECT_EQ(output.zeroPoints, std::vector<int64_t>{-10});
}

TEST(TfliteImport, QuantisedPaddingIsTheZeroPoint) {
  Tflite m;
  const int32_t x = m.quantized("x", {1}, ElementType::Uint8, 0.1F, 7),
                y = m.quantized("y", {3}, ElementType::Uint8, 0.1F, 7);
  m.op(Builtin::PAD, {x, m.constant({1, 2}, {1, 1}, DType::Int32)}, {y});
  EXPECT_TRUE(gives(m.file({x}, {y}), tensorOf({1}, {255}, DType::Uint8), tensorOf({3}, {7, 255, 7}, DType::Uint8)));
}

TEST(TfliteImport, AReshapeCopiesIntegersWhateverTheirSteps) {
  Tflite m;
  const int32_t x = m.quantized("x", {2}, ElementType::Int8, 1, 0), y = m.quantized("y", {2}, ElementType::Int8, 8, 5);
  m.op(Builtin::RESHAPE, {x, m.constant({1}, {2}, DType::Int32)}, {y});
  const ocellus::Tensor integers = tensorOf({2}, {-100, 33}, DType::Int8);
  EXPECT_TRUE(gives(m.file({x}, {y}), integers, integers));
}

TEST(TfliteImport, RefusesQuantisationThatItWouldGetWrong) {
  const auto fileOf = [](Builtin code, ElementType type, float scale, int64_t zero) {
    Tflite m;
    const int32_t x = m.quantized("x", {1}, ElementType::Int8, 1, 0), y = m.quantized("y", {1}, type, scale, zero);
    m.op(code, {x}, {y});
    return m.file({x}, {y});
  };
  EXPECT_TRUE(loadFailsWith(fileOf(Builtin::QUANTIZE, ElementType::Int64, 1, 0), Unsupported, "a mix"));
  EXPECT_TRUE(loadFailsWith(fileOf(Builtin::TANH, ElementType::Float32, 1, 0), Unsupported, "a mix"));
  EXPECT_TRUE(loadFailsWith(fileOf(Builtin::QUANTIZE, ElementType::Int8, 0, 0), InvalidModel, "scale"));
  EXPECT_TRUE(loadFailsWith(fileOf(Builtin::QUANTIZE, ElementType::Int8, 1, 128), InvalidModel, "zero point"));
}

TEST(TfliteImport, GatherNdChecksItsIndices) {
  Tflite m;
  const int32_t indices = m.tensor("indices", {2, 2}, ElementType::Int32), y = m.tensor("y");
  m.op(Builtin::GATHER_ND, {m.constant({2, 3, 2}, valuesOf(counting({12}))), indices}, {y});
  const File file = m.file({indices}, {y});
  EXPECT_TRUE(gives(file, tensorOf({2, 2}, {1, 2, 0, 1}, DType::Int32), tensorOf({2, 2}, {10, 11, 2, 3})));
  EXPECT_TRUE(failsWith(InvalidInput, "index 3",
                        [&] { runOn(*loadBytes(file), {tensorOf({2, 2}, {0, 3, 0, 0}, DType::Int32)}); }));
}

TEST(TfliteImport, ListsAllThatIsMissingAtOnce) {
  Tflite m;
  const int32_t x = m.tensor("x", {1}, ElementType::Int8, {}, m.quantization({1}, {0}));
  const int32_t a = m.tensor("a"), b = m.tensor("b"), c = m.tensor("c"), y = m.tensor("y");
  m.op(Builtin::SIN, {x}, {a});
  m.op(Builtin::SKIP_GRAM, {a}, {b});
  m.op(static_cast<Builtin>(9999), {b}, {c});
  m.custom("Mine", {c}, {y});
  EXPECT_TRUE(loadFailsWith(
      m.file({x}, {y}), Unsupported,
      "SIN with quantised activations (at 'a'); SKIP_GRAM (at 'b'); operator 9999 (at 'c'); Mine (at 'y')"));
}

TEST(TfliteImport, SurvivesDamage) {
  expectCutOffCopiesToBeRefused(smallNetwork());
  expectCorruptCopiesToBeHandled(smallNetwork());
  expectCorruptCopiesToBeHandled(quantizedNetwork());
}

}  // namespace
}  // namespace ocellus::test::tflite_files
