#include "import/tflite/model_file.h"

#include <algorithm>

namespace ocellus::tflite {

ModelFile::ModelFile(Bytes bytes, const ImportOptions& options)
    : model(verifiedRoot<wire::Model>(bytes, ".tflite")),
      owner_(options.file),
      weights_(options.weights),
      bytes_(bytes) {
  std::vector<std::string_view> names(countOf(model.external_buffers()));
  for (uint32_t i = 0; i < names.size(); ++i) names[i] = fileOf(*model.external_buffers()->Get(i));
  weights_->requireAll(names);
}

const wire::OperatorKind& ModelFile::kindOf(const wire::Operator& op) const {
  return itemOf(model.operator_kinds(), op.kind(), "operator code");
}

wire::Builtin ModelFile::codeOf(const wire::Operator& op) const {
  return std::max(kindOf(op).code(), static_cast<wire::Builtin>(kindOf(op).small_code()));
}

Bytes ModelFile::contentsOf(const wire::Tensor& tensor) const {
  if (tensor.external_buffer() != 0) return external(tensor.external_buffer());
  if (tensor.buffer() == 0) return {};
  const wire::Buffer& buffer = itemOf(model.buffers(), tensor.buffer(), "buffer");
  return buffer.offset() <= 1 ? bytesOf(buffer.data()) : appended(buffer.offset(), buffer.size());
}

Bytes ModelFile::customOptionsOf(const wire::Operator& op) const {
  return op.custom_offset() <= 1 ? bytesOf(op.custom_options()) : appended(op.custom_offset(), op.custom_size());
}

void ModelFile::countCall() {
  constexpr size_t kMaxCalls = 100'000;
  if (++calls_ > kMaxCalls) fail(ErrorCode::LimitExceeded, "a model may call subgraphs in ", kMaxCalls, " places");
}

Bytes ModelFile::appended(uint64_t offset, uint64_t size) const {
  require(offset <= bytes_.size() && size <= bytes_.size() - offset,
          "the .tflite file is cut off: a buffer lies past its end");
  return bytes_.subspan(static_cast<size_t>(offset), static_cast<size_t>(size));
}

std::string_view ModelFile::fileOf(const wire::ExternalBuffer& buffer) const {
  const std::string_view name = viewOf(itemOf(model.weight_files(), buffer.file(), "weight file").name());
  require(!name.empty(), "a weight file has no name");
  return name;
}

Bytes ModelFile::external(uint32_t id) const {
  for (uint32_t i = 0; i < countOf(model.external_buffers()); ++i) {
    const wire::ExternalBuffer& buffer = *model.external_buffers()->Get(i);
    if (buffer.id() != id) continue;
    if (const std::string_view packing = viewOf(buffer.packing()); !packing.empty() && packing != "unpacked") {
      unsupported("external weights that are packed as '", packing, "'");
    }
    const auto bounded = [](uint64_t number) { return static_cast<int64_t>(std::min<uint64_t>(number, INT64_MAX)); };
    return weights_->read(fileOf(buffer), bounded(buffer.offset()), bounded(buffer.size()));
  }
  fail(ErrorCode::InvalidModel, "there is no external buffer ", id);
}

}  // namespace ocellus::tflite
