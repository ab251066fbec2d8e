#include "import/tflite/tflite.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "import/tflite/operator.h"
#include "import/tflite/quantization.h"

namespace ocellus::tflite {
namespace {

class TfliteImporter final : public Importer {
 public:
  TfliteImporter(Bytes file, const ImportOptions& options)
      : Importer("tflite", options), file_(file), model_(verifiedRoot<wire::Model>(file, ".tflite")) {}

  Model run() {
    if (model_.version() != 3) unsupported("version ", model_.version(), " of the .tflite format is not supported");
    const wire::Signature* signature = findSignature();
    const wire::Subgraph& main = itemOf(model_.subgraphs(), signature ? signature->subgraph() : 0, "subgraph");
    runInitializers(main);
    enter(main);
    forEachPort(main.inputs(), signature ? signature->inputs() : nullptr, [&](std::string_view name, int32_t index) {
      translate({"the input", std::string(name)}, {&index, 1}, [&] {
        const ValueId input = addInput(describe(name, index), true);
        const std::optional<Steps> steps = Steps::of(tensor(index));
        return Values{steps ? steps->fromIntegers(builder(), input) : input};
      });
    });
    translateOperators();
    addOutputs(signature);
    if (model_.description()) addMetadata("description", viewOf(model_.description()));
    return finish();
  }

 private:
  using NamedTensors = flatbuffers::Vector<flatbuffers::Offset<wire::NamedTensor>>;

  const wire::Tensor& tensor(int64_t index) const { return itemOf(subgraph_->tensors(), index, "tensor"); }

  void enter(const wire::Subgraph& subgraph) {
    subgraph_ = &subgraph;
    setTensorCount(0);
    setTensorCount(countOf(subgraph.tensors()));
  }

  const wire::Signature* findSignature() const {
    if (options().signature.empty()) return nullptr;
    std::string keys;
    for (uint32_t i = 0; i < countOf(model_.signatures()); ++i) {
      const wire::Signature* signature = model_.signatures()->Get(i);
      if (viewOf(signature->key()) == options().signature) return signature;
      appendItem(keys, text("'", viewOf(signature->key()), "'"));
    }
    fail(ErrorCode::InvalidInput, "the model has no signature '", options().signature, "'; it has ",
         keys.empty() ? "none" : keys);
  }

  /// The inputs or outputs, under a signature's names or else the tensors' own.
  void forEachPort(const flatbuffers::Vector<int32_t>* indices, const NamedTensors* named,
                   FunctionRef<void(std::string_view, int32_t)> visit) const {
    if (named != nullptr) {
      for (const wire::NamedTensor* port : *named) visit(viewOf(port->name()), static_cast<int32_t>(port->tensor()));
    } else {
      for (const int32_t index : viewOf(indices)) visit(viewOf(tensor(index).name()), index);
    }
  }

  TensorInfo describe(std::string_view name, int32_t index) const {
    const wire::Tensor& stored = tensor(index);
    const bool open = countOf(stored.open_shape()) != 0;
    return {std::string(name), dtypeOf(stored.type()), dimsOf(open ? stored.open_shape() : stored.shape()),
            quantizationOf(stored)};
  }

  void addOutputs(const wire::Signature* signature) {
    // The integers of a quantised output are one more tensor, after those of the file.
    auto spare = static_cast<int32_t>(countOf(subgraph_->tensors()));
    const auto add = [&](std::string_view name, int32_t index) {
      TensorInfo info{std::string(name), DType::Float32, dimsOf(tensor(index).open_shape())};
      if (!isQuantizedActivation(index)) return addOutput(std::move(info), index);
      setTensorCount(static_cast<size_t>(spare) + 1);
      translate({"the output", info.name}, {&spare, 1}, [&] {
        const ValueId real = read(index);
        const std::optional<Steps> steps = Steps::of(tensor(index));
        info.quantization = quantizationOf(tensor(index));
        return Values{steps ? steps->toIntegers(builder(), real) : real};
      });
      addOutput(std::move(info), spare++);
    };
    const NamedTensors* named = signature ? signature->outputs() : nullptr;
    if (options().outputs.empty()) return forEachPort(subgraph_->outputs(), named, add);
    for (const std::string& wanted : options().outputs) {
      int32_t found = -1;
      for (int32_t i = 0; i < static_cast<int32_t>(countOf(subgraph_->tensors())); ++i) {
        if (viewOf(tensor(i).name()) == wanted) found = i;
      }
      forEachPort(nullptr, named,
                  [&](std::string_view name, int32_t index) { found = name == wanted ? index : found; });
      if (found == -1) rejectOutputName(wanted);
      add(wanted, found);
    }
  }

  const wire::OperatorKind& kindOf(const wire::Operator& op) const {
    return itemOf(model_.operator_kinds(), op.kind(), "operator code");
  }

  wire::Builtin codeOf(const wire::Operator& op) const {
    return std::max(kindOf(op).code(), static_cast<wire::Builtin>(kindOf(op).small_code()));
  }

  /// CALL_ONCE names a subgraph that gives the variables their first values.
  void runInitializers(const wire::Subgraph& main) {
    variables_.initializing = true;
    for (uint32_t i = 0; i < countOf(main.operators()); ++i) {
      const wire::Operator& op = *main.operators()->Get(i);
      if (codeOf(op) != wire::Builtin::CALL_ONCE) continue;
      enter(itemOf(model_.subgraphs(), orDefaults(op.options_as_CallOnce()).value(), "subgraph"));
      translateOperators();
    }
    variables_.initializing = false;
  }

  void translateOperators() {
    for (uint32_t i = 0; i < countOf(subgraph_->operators()); ++i) {
      const wire::Operator& stored = *subgraph_->operators()->Get(i);
      const wire::Builtin code = codeOf(stored);
      if (code == wire::Builtin::CALL_ONCE) continue;
      const std::span<const int32_t> outputs = viewOf(stored.outputs());
      const bool custom = code == wire::Builtin::CUSTOM;
      std::string type(custom ? viewOf(kindOf(stored).custom_name()) : wire::EnumNameBuiltin(code));
      if (type.empty()) type = text("operator ", static_cast<int>(code));
      const std::string name = outputs.empty() ? text("#", i) : std::string(viewOf(tensor(outputs[0]).name()));
      translate({type, name}, outputs, [&] {
        Op op{{*this, viewOf(stored.inputs()), outputs.size()}, stored, *subgraph_, variables_};
        const auto inFloats = [&] {
          return custom ? translateWith({customOperators()}, std::string_view(type), op)
                        : translateWith({neuralOperators(), mathOperators(), tensorOperators()}, code, op);
        };
        const auto isQuantized = [&](int32_t index) { return isQuantizedActivation(index); };
        const bool quantized =
            std::ranges::any_of(viewOf(stored.inputs()), isQuantized) || std::ranges::any_of(outputs, isQuantized);
        return quantized ? translateQuantized(op, code, inFloats) : inFloats();
      });
    }
  }

  /// Quantised constants alone do not make an operator quantised: they are read as floats.
  bool isQuantizedActivation(int32_t index) const {
    if (index == -1) return false;
    const wire::Tensor& stored = tensor(index);
    return stored.type() != wire::ElementType::Resource && contentsOf(stored).empty() &&
           countOf(orDefaults(stored.quantization()).scales()) != 0 && isInteger(dtypeOf(stored.type()));
  }

  Bytes contentsOf(const wire::Tensor& stored) const {
    if (stored.buffer() == 0) return {};
    const wire::Buffer& buffer = itemOf(model_.buffers(), stored.buffer(), "buffer");
    if (buffer.offset() <= 1) return bytesOf(buffer.data());
    require(buffer.offset() <= file_.size() && buffer.size() <= file_.size() - buffer.offset(),
            "the .tflite file is cut off: a buffer lies past its end");
    return file_.subspan(static_cast<size_t>(buffer.offset()), static_cast<size_t>(buffer.size()));
  }

  ValueId loadConstant(size_t index) override {
    const wire::Tensor& stored = tensor(static_cast<int64_t>(index));
    if (stored.is_variable()) unsupported("variable tensors");
    if (stored.sparsity()) unsupported("sparse weights");
    if (stored.external_buffer() != 0) unsupported("external weights");
    const Shape shape = dimsOf(stored.shape());
    const Bytes bytes = contentsOf(stored);
    if (bytes.empty() && !shape.contains(0)) return kNone;
    if (stored.type() == wire::ElementType::Float16)
      return builder().constant(Tensor::widened(shape, bytes, halfToFloat));
    if (stored.type() == wire::ElementType::Bfloat16)
      return builder().constant(Tensor::widened(shape, bytes, bfloat16ToFloat));
    const Tensor values = Tensor::copyOf(dtypeOf(stored.type()), shape, bytes);
    const std::optional<Quantization> quantization = quantizationOf(stored);
    return quantization ? dequantized(builder(), values, *quantization) : builder().constant(values);
  }

  Bytes file_;
  const wire::Model& model_;
  const wire::Subgraph* subgraph_ = nullptr;
  Variables variables_;
};

}  // namespace

bool looksLikeModel(Bytes file) { return file.size() >= 8 && wire::ModelBufferHasIdentifier(file.data()); }

Model importModel(Bytes file, const ImportOptions& options) { return TfliteImporter(file, options).run(); }

}  // namespace ocellus::tflite
