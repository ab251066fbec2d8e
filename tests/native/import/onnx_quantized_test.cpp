#include "import/onnx_writer.h"

namespace ocellus::test {
namespace {

using enum ErrorCode;

constexpr int64_t kUint8 = 2, kInt8 = 3, kInt4 = 22;

Message raw(const std::string& bytes) { return Message().string(9, bytes); }

File narrowRoundTrip() {
  return Onnx({3})
      .floats("scale", {}, {2})
      .initializer("zero", {}, kInt4, raw("\x0f"))
      .node("QuantizeLinear", {"x", "scale", "zero"}, {}, {"q"})
      .node("DequantizeLinear", {"q", "scale", "zero"})
      .file(21);
}

TEST(OnnxQuantized, FourBitsSaturateAtTheirOwnEnds) {
  EXPECT_TRUE(gives(narrowRoundTrip(), tensorOf({3}, {-100, 5, 100}), tensorOf({3}, {-14, 4, 16})));
}

TEST(OnnxQuantized, NarrowIntegersAreNotTakenForBytes) {
  const auto fileOf = [](const char* type, const std::string& bytes) {
    return Onnx({3}).initializer("w", {3}, kInt4, raw(bytes)).node(type, {"w", "x"}).file(21);
  };
  EXPECT_TRUE(loadFailsWith(fileOf("Add", "\x12\x03"), Unsupported, "fewer than 8 bits"));
  EXPECT_TRUE(loadFailsWith(fileOf("DequantizeLinear", "\x12"), InvalidModel, "1 bytes of data"));
}

/// Its two rows of weights are (1, 2, 3) and (-2, -4, 20).
File fourBitProduct(int64_t depth = 3) {
  const std::string rest(6, '\x77');
  return Onnx({1, 3})
      .initializer("w", {2, 1, 8}, kUint8, raw("\x32\x04" + rest + "\x34\x0f" + rest))
      .floats("scales", {2}, {1, 2})
      .initializer("zeros", {2}, kUint8, raw("\x01\x05"))
      .node("MatMulNBits", {"x", "w", "scales", "zeros"},
            {integer("K", depth), integer("N", 2), integer("block_size", 16)}, {"y"}, "com.microsoft")
      .file();
}

TEST(OnnxQuantized, MatMulNBits) {
  EXPECT_TRUE(gives(fourBitProduct(), tensorOf({1, 3}, {1, 10, 100}), tensorOf({1, 2}, {321, 1958})));
  EXPECT_TRUE(loadFailsWith(fourBitProduct(17), InvalidModel, "MatMulNBits"));
}

File linearConv() {
  return Onnx({1, 2, 1, 1}, kUint8)
      .floats("scale", {}, {0.5})
      .initializer("zero", {}, kUint8, raw("\x0a"))
      .initializer("w", {2, 2, 1, 1}, kInt8, raw("\x01\x02\x03\xfc"))
      .floats("scales", {2}, {1, 2})
      .initializer("zeros", {2}, kInt8, raw(std::string(2, '\0')))
      .node("QLinearConv", {"x", "scale", "zero", "w", "scales", "zeros", "scale", "zero"})
      .file();
}

TEST(OnnxQuantized, QLinearConvRunsInIntegers) {
  const auto session = loadBytes(linearConv());
  EXPECT_TRUE(hasSameBits(runOn(*session, {tensorOf({1, 2, 1, 1}, {14, 12}, DType::Uint8)})[0],
                          tensorOf({1, 2, 1, 1}, {18, 18}, DType::Uint8)));
  EXPECT_EQ(kernelsOf(*session), Names{"conv.integer.pointwise"});
}

TEST(OnnxQuantized, SurvivesDamage) {
  for (const File& file : {narrowRoundTrip(), fourBitProduct(), linearConv()}) expectCorruptCopiesToBeHandled(file);
}

}  // namespace
}  // namespace ocellus::test
