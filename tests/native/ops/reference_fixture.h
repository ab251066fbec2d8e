#pragma once

#include "support/sessions.h"

namespace ocellus::test {

/// Builds on constants, which the builder folds at once by running the operators' reference code.
class ReferenceFixture : public testing::Test {
 protected:
  ValueId given(const Shape& shape, const std::vector<double>& values, DType dtype = DType::Float32) {
    return b.constant(tensorOf(shape, values, dtype));
  }
  ValueId counted(const Shape& shape) { return b.constant(counting(shape)); }
  /// A value that is known only at run time.
  ValueId open(const Shape& shape, DType dtype = DType::Float32) { return b.input(Tensor(dtype, shape)); }

  testing::AssertionResult is(ValueId value, const Shape& shape, const std::vector<double>& values,
                              DType dtype = DType::Float32) const {
    return isClose(b.known(value, "a result"), tensorOf(shape, values, dtype), 1e-6);
  }

  Graph graph;
  Builder b{graph};
};

}  // namespace ocellus::test
