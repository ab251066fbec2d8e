#pragma once

#include "base/error.h"
#include "import/importer.h"
#include "import/onnx/proto.h"

namespace ocellus::onnx {

/// Remembers which attributes were asked for, so that one that we do not know is never ignored.
class Op : public SourceOperator {
 public:
  Op(Importer& importer, std::span<const int32_t> inputs, const NodeProto& node, int64_t opset)
      : SourceOperator(importer, inputs, node.outputs.size()),
        opset(opset),
        node_(node),
        asked_(node.attributes.size()) {}

  const int64_t opset;

  const AttributeProto* find(std::string_view name);
  int64_t integer(std::string_view name, int64_t absent);
  int64_t requiredInteger(std::string_view name);
  bool flag(std::string_view name, bool absent = false) { return integer(name, absent ? 1 : 0) != 0; }
  double real(std::string_view name, double absent);
  std::string_view string(std::string_view name, std::string_view absent);
  Dims dims(std::string_view name, const Dims& absent = {});
  /// The position of the attribute's value among `values`; the first is the default.
  size_t choice(std::string_view name, std::initializer_list<std::string_view> values);
  /// The attribute "axes", which newer opsets moved to an input.
  Dims axes(size_t input);
  /// Refuses any value but the default.
  void requireDefault(std::string_view name, int64_t value);

  void rejectUnreadAttributes() const;

 private:
  const NodeProto& node_;
  std::vector<bool> asked_;
};

using Table = std::span<const Translation<std::string_view, Op>>;

Table neuralOperators();
Table mathOperators();
Table reductionOperators();
Table tensorOperators();
Table indexOperators();
Table randomOperators();

Tensor floatList(std::span<const float> values);

}  // namespace ocellus::onnx
