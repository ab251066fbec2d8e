#pragma once

#include "import/model.h"

namespace ocellus {

/// Tells the format by content. For anything else, the error says what the bytes look like.
Model importModel(Bytes file, const ImportOptions& options);

/// The operators of "onnx", "tflite" or "mnn" that can be imported.
std::vector<std::string_view> operatorNamesOf(std::string_view format);

}  // namespace ocellus
