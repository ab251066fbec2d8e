#pragma once

#include "import/model.h"

namespace ocellus::tflite {

bool looksLikeModel(Bytes file);
Model importModel(Bytes file, const ImportOptions& options);

}  // namespace ocellus::tflite
