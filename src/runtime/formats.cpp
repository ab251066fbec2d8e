#include "runtime/formats.h"

#include "base/error.h"
#include "import/mnn/mnn.h"
#include "import/onnx/onnx.h"
#include "import/tflite/tflite.h"

namespace ocellus {
namespace {

using namespace std::string_view_literals;

struct Impostor {
  std::string_view start;
  const char* description;
};

constexpr Impostor kImpostors[] = {
    {"<", "an HTML or XML page, as a server sends for a wrong address"},
    {"version https://git-lfs", "a Git LFS pointer; fetch the real file with 'git lfs pull'"},
    {"{", "JSON text"},
    {"PK\3\4", "a zip archive, such as a PyTorch checkpoint; unpack or export the model first"},
    {"\x1f\x8b", "gzip data; unpack it first"},
    {"\x89PNG", "a PNG picture"},
    {"\xff\xd8\xff", "a JPEG picture"},
};

[[noreturn]] void rejectUnknown(Bytes file) {
  require(!file.empty(), "the file is empty");
  std::string_view content(reinterpret_cast<const char*>(file.data()), file.size());
  content.remove_prefix(std::min(content.find_first_not_of(" \t\r\n\xef\xbb\xbf"sv), content.size()));
  for (const Impostor& impostor : kImpostors) {
    require(!content.starts_with(impostor.start), "this is not a model but ", impostor.description);
  }
  fail(ErrorCode::InvalidModel, "this is not a .mnn, .tflite or .onnx model");
}

}  // namespace

Model importModel(Bytes file, const ImportOptions& options) {
  if (tflite::looksLikeModel(file)) return tflite::importModel(file, options);
  const bool isMnn = mnn::looksLikeModel(file);
  if (!isMnn && !onnx::looksLikeModel(file)) rejectUnknown(file);
  requireInput(options.signature.empty(), "the option 'signature' is only for .tflite models");
  return isMnn ? mnn::importModel(file, options) : onnx::importModel(file, options);
}

std::vector<std::string_view> operatorNamesOf(std::string_view format) {
  if (format == "onnx") return onnx::operatorNames();
  return format == "mnn" ? mnn::operatorNames() : tflite::operatorNames();
}

}  // namespace ocellus
