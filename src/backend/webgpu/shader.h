// Writes the WGSL of one dispatch. Sizes go into uniforms and only structure into the text, so
// that layers, and input sizes, share pipelines. All indices are i32.
#pragma once

#include "backend/webgpu/lowering.h"
#include "base/text.h"

namespace ocellus::webgpu {

/// What `$name` stands for in a piece of WGSL. Names are letters, so `$x_four` is `$x` and `_four`.
/// A number becomes a uniform, of type i32 or f32. Text is pasted: use `text(n)` for a constant.
/// It borrows its text, so it is for the argument of a call.
struct Parameter {
  Parameter(const char* name, std::string_view text) : name(name), value(text) {}
  Parameter(const char* name, double number) : name(name), value(number) {}
  template <std::integral T>
  Parameter(const char* name, T number) : name(name), value(static_cast<int64_t>(number)) {}

  const char* name;
  std::variant<std::string_view, int64_t, double> value;
};
using Parameters = std::initializer_list<Parameter>;

class Shader {
 public:
  Shader(Lowering& lowering, const Node& node);

  Lowering& lowering;
  const Graph& graph;

  /// A tensor is seen as rows of its last axis or, if it is dense, of `columns`. Gives the prefix of:
  ///
  ///   _four(row, column)  four elements from a column that exists and is a multiple of 4; zeros past the last
  ///   _one(row, column)   one element
  ///   _at(index)          the element with that row-major ordinal
  ///   _raw(offset)        the element that far from the first, for strides that allow for the pitch
  std::string read(ValueId value, int64_t columns = 0);
  /// The same, with `_setFour`, `_setOne`, `_setAt` and `_setRaw`, which take the value last.
  std::string write(ValueId value, int64_t columns = 0);

  /// A constant in a form of the kernel's own, which plans share: `form` must tell it from others.
  /// `pack` writes into zeros. Gives the name of `fn (index) -> vec4f`, whose index counts vectors.
  std::string floatWeights(ValueId constant, const std::string& form, size_t floats,
                           std::function<void(const Tensor& source, float* packed)> pack);
  /// The same for bits. Gives the name of an `array<vec4u>`.
  std::string wordWeights(ValueId constant, const std::string& form, size_t words,
                          std::function<void(const Tensor& source, uint32_t* packed)> pack);
  /// Numbers of this plan alone. Gives the name of `fn (index)`, which gives an i32 or an f32.
  std::string table(std::span<const int32_t> numbers);
  std::string table(std::span<const float> numbers);
  /// A statement that makes the run fail with INVALID_INPUT and this message. The thread goes on.
  std::string fault(std::string_view message);

  std::string fill(std::string_view code, Parameters parameters);
  /// Adds declarations.
  void add(std::string_view code, Parameters parameters = {}) { declarations_ += fill(code, parameters); }
  /// The same, unless this very text is there.
  void addOnce(std::string_view code);
  /// Statements that all threads of a workgroup, which are at least 64, run first. They see `local`.
  void addPrologue(std::string_view code) { prologue_ += code; }
  /// A name that nothing else in the shader has.
  std::string newName() { return text("v", names_++); }

  /// `body` sees `group`, below `groups`; `local`, below `threads`; and `thread`, which counts through all.
  void finish(std::string_view kernel, int64_t groups, int64_t threads, std::string_view body,
              Parameters parameters = {});
  /// The same with one `thread` for each number below `count`. The body must have no barrier.
  void finishEach(std::string_view kernel, int64_t count, std::string_view body, Parameters parameters = {});

 private:
  struct Operand {
    std::string name;
    DType dtype;
    size_t slot;
    /// These three are in elements.
    int64_t offset;
    int64_t pitch;
    int64_t columns;
    bool isWritten;
  };

  struct Slot {
    ValueId root;
    Binding binding;
    /// The WGSL type of an element.
    std::string type;
    bool hasVectors = true;
  };

  std::string uniform(int32_t bits);
  size_t slotFor(ValueId root, const std::shared_ptr<const DeviceBuffer>& buffer, std::string_view type);
  size_t tableSlot();
  /// Gives the offset in words, which is a multiple of four.
  int64_t addToTable(const void* words, size_t count);
  std::string addOperand(ValueId value, int64_t columns, bool isWritten);
  std::string inlineProducer(ValueId value);
  void chooseVectors();
  std::string accessorsOf(const Operand& operand);
  bool uses(const Operand& operand, std::string_view accessor) const;

  Origins origins_;
  std::string declarations_;
  std::string prologue_;
  std::vector<int32_t> uniforms_;
  std::vector<int32_t> table_;
  std::optional<size_t> tableSlot_;
  std::vector<Slot> slots_;
  std::vector<Operand> operands_;
  size_t names_ = 0;
};

}  // namespace ocellus::webgpu
