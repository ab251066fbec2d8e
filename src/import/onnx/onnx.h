#pragma once

#include "import/model.h"

namespace ocellus::onnx {

/// Protobuf has no identifier, so this only asks whether the first field is one of ModelProto's.
bool looksLikeModel(Bytes file);
Model importModel(Bytes file, const ImportOptions& options);

}  // namespace ocellus::onnx
