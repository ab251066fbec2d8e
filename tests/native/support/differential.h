#pragma once

#include <set>

#include "support/sessions.h"

namespace ocellus::test {

using Kernels = std::set<std::string>;

/// Runs a graph as built on reference code, and optimised on the fast kernels, and expects the
/// same results. The optimised run must give the same bits on one thread without buffer reuse as
/// on three with dead buffers poisoned. Returns the kernels that it used.
Kernels expectSameAsReference(const Tensors& inputs, GraphRecipe recipe, double tolerance = 2e-5);

}  // namespace ocellus::test
