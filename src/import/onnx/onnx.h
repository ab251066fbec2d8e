#pragma once

#include "import/model.h"

namespace ocellus::onnx {

/// Protobuf has no identifier, so this only asks whether the first field is one of ModelProto's.
bool looksLikeModel(Bytes file);
Model importModel(Bytes file, const ImportOptions& options);
/// The operators that it translates, as its messages name them.
std::vector<std::string_view> operatorNames();

}  // namespace ocellus::onnx
