#pragma once

#include "import/model.h"

namespace ocellus::mnn {

/// The format has no identifier, so this only asks whether the bytes start like a FlatBuffer.
bool looksLikeModel(Bytes file);
Model importModel(Bytes file, const ImportOptions& options);
/// The operators that it translates, as its messages name them.
std::vector<std::string_view> operatorNames();

}  // namespace ocellus::mnn
