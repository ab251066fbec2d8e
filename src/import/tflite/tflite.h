#pragma once

#include "import/model.h"

namespace ocellus::tflite {

bool looksLikeModel(Bytes file);
Model importModel(Bytes file, const ImportOptions& options);
/// The operators that it translates, as its messages name them.
std::vector<std::string_view> operatorNames();

}  // namespace ocellus::tflite
