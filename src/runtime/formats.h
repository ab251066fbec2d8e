#pragma once

#include "import/model.h"

namespace ocellus {

/// Tells the format by content. For anything else, the error says what the bytes look like.
Model importModel(Bytes file, const ImportOptions& options);

}  // namespace ocellus
