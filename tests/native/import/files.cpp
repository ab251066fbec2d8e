#include "import/files.h"

#include "runtime/formats.h"

namespace ocellus::test {

testing::AssertionResult gives(const File& file, const Tensor& input, const Tensor& expected,
                               const ImportOptions& options) {
  return isClose(runOn(*loadBytes(file, {.import = options}), {input})[0], expected);
}

testing::AssertionResult loadFailsWith(const File& file, ErrorCode code, std::string_view words,
                                       const ImportOptions& options) {
  return failsWith(code, words, [&] { loadBytes(file, {.import = options}); });
}

void expectCutOffCopiesToBeRefused(const File& file) {
  const auto lastUsed = std::find_if(file.rbegin(), file.rend(), [](uint8_t byte) { return byte != 0; }).base();
  for (auto end = file.begin(); end != lastUsed; ++end) {
    // A copy of the exact size, so that reading past its end is seen.
    const File cut(file.begin(), end);
    EXPECT_TRUE(failsWith(ErrorCode::InvalidModel, "", [&] { importModel(cut, {}); })) << cut.size();
  }
}

void expectCorruptCopiesToBeHandled(const File& file) {
  Random random(1);
  size_t refused = 0;
  for (size_t i = 0; i < file.size(); ++i) {
    File corrupt = file;
    corrupt[i] ^= random.pick<uint8_t>({0x01, 0x04, 0x80, 0xff});
    try {
      importModel(corrupt, {});
    } catch (const Error& error) {
      EXPECT_NE(error.code(), ErrorCode::InvalidInput) << error.what();
      ++refused;
    } catch (const MissingWeights&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0U);
}

}  // namespace ocellus::test
