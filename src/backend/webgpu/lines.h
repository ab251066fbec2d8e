// Shaders in which threads join forces on each line: the elements that differ only along some axes.
#pragma once

#include "backend/webgpu/expressions.h"
#include "base/function_ref.h"

namespace ocellus::webgpu {

/// Collects the passes of one shader over its lines. Code is as for `withLanes`. It sees four
/// elements `x`, their `row` and `column`, and `inner`, which counts the rows within a line.
///
/// If the last axis is not among the axes, a thread has four lines, one in each lane. If it is, all
/// lanes of a total are the same.
class Lines {
 public:
  /// With `maySplit`, lines that are long and few are cut into segments, which have totals of their own.
  Lines(Shader& shader, ValueId source, const Dims& axes, bool maySplit = false);

  int64_t segments() const { return segments_; }
  /// The rows of the results of one segment.
  int64_t resultRows() const { return elementCount(kept_.extent); }
  /// An expression for the position of lane `#` along a single axis.
  std::string_view position() const { return alongRows_ ? "(column + #)" : "inner"; }

  /// Declares four of `dtype`, the totals of `term`, which is for lane `#`. NaN never wins a maximum or a minimum.
  void total(std::string_view name, Function function, DType dtype, std::string_view term);
  /// Ends with a statement for each four elements.
  void finishForEach(std::string_view kernel, std::string_view statement, Parameters parameters);
  /// Ends with a statement for each line, whose `row` and `column` are those of the result.
  void finishWithResults(std::string_view kernel, std::string_view statement, Parameters parameters);

 private:
  /// Some of the axes before the last, with strides in rows.
  struct Walk {
    Shape extent;
    Dims strides;
  };

  Shader& shader_;
  Walk kept_;
  bool alongRows_;
  int64_t columns_;
  /// The threads of one line.
  int64_t parts_;
  int64_t groups_;
  int64_t segments_ = 1;
  /// The head of a pass, without its closing brace.
  std::string loop_;
  std::string body_;
};

/// Reduces a node's first input to its output, in the type `working`. `result` gives lane `#` of
/// the output from `total[#]`.
void reduceLines(Lowering& lowering, const Node& node, const Dims& axes, Function function, DType working,
                 FunctionRef<std::string(Shader&)> result);

}  // namespace ocellus::webgpu
