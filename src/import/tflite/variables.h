#pragma once

#include "import/tflite/wire.h"
#include "ops/builder.h"

namespace ocellus::tflite {

/// What a model keeps between runs: resource variables, and the variable tensors of recurrent layers.
/// One starts as zeros like the tensor through which it is first met, unless an initialiser assigns it.
class Variables {
 public:
  /// A handle is a constant that holds the variable's number.
  ValueId handleFor(Builder& b, const std::string& name);
  ValueId read(Builder& b, ValueId handle, const wire::Tensor& declared);
  void assign(Builder& b, ValueId handle, ValueId value, const wire::Tensor& declared);

  /// Calls `translate` unless this subgraph has had its turn. What it assigns is worked out at once,
  /// and is what `reset` returns to.
  void initialize(int32_t subgraph, FunctionRef<void()> translate);

 private:
  struct Entry {
    std::string name;
    std::shared_ptr<Variable> variable = nullptr;
    bool isInUse = false;
  };

  Entry& entryOf(const Builder& b, ValueId handle);
  const std::shared_ptr<Variable>& use(Builder& b, ValueId handle, const wire::Tensor& declared);

  std::vector<Entry> entries_;
  std::vector<int32_t> initializers_;
  bool initializing_ = false;
};

}  // namespace ocellus::tflite
