#pragma once

#include "import/model.h"

namespace ocellus {

/// Ends an imported model after the first `count` operators of its file. Its outputs are then all the
/// values that those hand on to the others, each named after the operator that computes it.
void keepFirstOperators(Model& model, size_t count);

}  // namespace ocellus
