// Sessions. npm/engine/native.ts has the types of what crosses here.
#include "runtime/session.h"

#include <emscripten/bind.h>

#include <cstring>
#include <utility>

#include "graph/printer.h"
#include "kernels/finish.h"
#include "telemetry.h"
#include "webgpu.h"

namespace ocellus::bindings {
namespace {

val infoToJs(const TensorInfo& info) {
  val result = val::object();
  result.set("name", toJs(info.name));
  result.set("dtype", toJs(dtypeName(info.dtype)));
  result.set("shape", toJs(info.shape));
  if (info.quantization) {
    val quantization = val::object();
    quantization.set("scale", static_cast<double>(info.quantization->scales[0]));
    quantization.set("zeroPoint", static_cast<double>(info.quantization->zeroPoints[0]));
    result.set("quantization", quantization);
  }
  return result;
}

val declarationToJs(const Declaration& declaration) {
  val result = val::object();
  result.set("name", toJs(declaration.name));
  result.set("isFloat16", declaration.isFloat16);
  result.set("sizeNames", toJsArray(declaration.sizeNames, [](const std::string& name) { return toJs(name); }));
  return result;
}

val placedToJs(const Tensor& tensor) {
  val result = val::object();
  result.set("address", addressOf(tensor.data()));
  result.set("length", tensor.count());
  result.set("dtype", toJs(dtypeName(tensor.dtype())));
  result.set("shape", toJs(tensor.shape()));
  return result;
}

std::vector<size_t> indicesFromJs(const val& array) {
  std::vector<size_t> indices(lengthOf(array));
  for (unsigned i = 0; i < indices.size(); ++i) indices[i] = array[i].as<unsigned>();
  return indices;
}

/// Most runs in stages use the places of the run before, and describing them anew takes longer than a small model does.
class Places {
 public:
  const val& of(std::span<const Tensor> tensors) {
    const auto isSame = [](const Tensor& a, const Tensor& b) {
      return a.data() == b.data() && a.dtype() == b.dtype() && a.shape() == b.shape();
    };
    if (!described_.isUndefined() && std::ranges::equal(tensors, tensors_, isSame)) return described_;
    tensors_.clear();
    for (const Tensor& tensor : tensors) tensors_.push_back(tensor.borrowing(tensor.data()));
    return described_ = toJsArray(tensors, placedToJs);
  }

 private:
  std::vector<Tensor> tensors_;
  val described_;
};

class BoundSession {
 public:
  /// Takes the bytes of a file of external weights, for `load`.
  void addWeights(const std::string& name, Buffer& file) {
    guard([&] { weights_->add(name, std::exchange(file, Buffer())); });
  }

  /// Takes the file's bytes. Gives the names of missing weight files; if there are none, `open` comes next.
  val load(Buffer& file, const val& options) {
    return guarded([&] {
      SessionOptions settings;
      settings.cpu.threads = options["threads"].as<unsigned>();
      settings.cpu.referenceOnly = options["reference"].isTrue() || options["reference"].isString();
      settings.optimize = !options["reference"].isString();
      if (const val count = options["firstOperators"]; !count.isUndefined())
        settings.firstOperators = count.as<unsigned>();
      settings.import.signature = options["signature"].as<std::string>();
      const val outputs = options["outputs"];
      for (unsigned i = 0; i < lengthOf(outputs); ++i) settings.import.outputs.push_back(outputs[i].as<std::string>());
      settings.import.onlyToInspect = options["onlyToInspect"].isTrue();
      settings.import.weights = std::exchange(weights_, nullptr);
      try {
        session_ = Session::load(std::exchange(file, Buffer()), std::move(settings), threadPool(),
                                 options["record"].isTrue() ? &recorder_ : nullptr);
      } catch (const MissingWeights& missing) {
        return toJsArray(missing.names, [](std::string_view name) { return toJs(name); });
      }
      return val::array();
    });
  }

  bool gainsFromGpu() const {
    bool gains = false;
    guard([&] { gains = session_->gainsFromGpu(); });
    return gains;
  }

  /// On the CPU if `gpu` is undefined. Gives the model's description.
  val open(const val& gpu) {
    return guarded([&] {
      std::optional<webgpu::Options> options;
      if (!gpu.isUndefined()) options = {gpu["maxBufferBytes"].as<unsigned>(), gpu["float16"].isTrue()};
      session_->open(options);
      return describe();
    });
  }

  /// Gives the places of the inputs. With those of the outputs, both hold until the next call; without, for one run.
  val bind(const val& shapes) {
    return guarded([&] {
      shapes_.resize(lengthOf(shapes));
      for (unsigned i = 0; i < shapes_.size(); ++i) shapes_[i] = dimsFromJs(shapes[i]);
      val result = val::object();
      result.set("inputs", inputs_.of(session_->bind(shapes_)));
      if (session_->isFixed()) result.set("outputs", toJsArray(session_->outputs(), placedToJs));
      return result;
    });
  }

  /// For another run in stages on the same shapes. Gives the places of the inputs.
  val bindAgain() {
    return guarded([&] { return inputs_.of(session_->bind(shapes_)); });
  }

  /// After a run.
  val outputs() {
    return guarded([&] { return outputs_.of(session_->outputs()); });
  }

  /// Gives 0 when the run is done, -1 when it yields, and otherwise the batch that it waits for.
  int advance(double milliseconds) {
    Progress progress = Progress::Done;
    guard([&] { progress = session_->advance(milliseconds); });
    if (progress == Progress::Waiting) return static_cast<int>(session_->ledger()->pending);
    return progress == Progress::Done ? 0 : -1;
  }

  val liveBatches() {
    return guarded([&] { return toJsArray(session_->ledger()->liveBatches(), [](uint32_t id) { return val(id); }); });
  }

  val batch(unsigned id) {
    return guarded([&] { return batchToJs(*session_->ledger()->batch(id)); });
  }

  val routeOnDevice(const val& inputs, const val& outputs) {
    return guarded([&] { return routesToJs(session_->routeOnDevice(indicesFromJs(inputs), indicesFromJs(outputs))); });
  }

  /// Puts the contents of a constant buffer into `target`, and gives their address.
  val fillBuffer(unsigned id, Buffer& target) {
    return guarded([&] {
      const auto buffer = session_->ledger()->buffer(id);
      target.reserve(static_cast<int64_t>(buffer->bytes));
      std::memset(target.data(), 0, buffer->bytes);
      buffer->fill(target.data());
      return val(addressOf(target.data()));
    });
  }

  void moveToCpu() {
    guard([&] { session_->moveToCpu(); });
  }

  void cancel() {
    guard([&] { session_->cancel(); });
  }

  void reset() { session_->reset(); }
  void record(bool on) { session_->setSink(on ? &recorder_ : nullptr); }

  val events() {
    return guarded([&] { return takeEvents(recorder_); });
  }

  /// The steps of Session::plans, one after the other.
  val steps() const {
    return guarded([&] {
      std::vector<const Step*> steps;
      for (const Plan* plan : session_->plans()) {
        for (const auto& step : plan->steps) steps.push_back(step.get());
      }
      const std::vector<SourceNode>& sources = *session_->graph().sources;
      return toJsArray(steps, [&](const Step* step) {
        val result = val::object();
        result.set("nodes", toJsArray(step->origins, [&](uint32_t origin) { return toJs(sources[origin].name); }));
        result.set("backend", toJs(telemetry::sourceName(step->source)));
        result.set("kernel", toJs(step->kernel));
        return result;
      });
    });
  }

  val graphText() const {
    return guarded(
        [&] { return toJs(printGraph(session_->isFixed() ? session_->plans()[0]->graph : session_->graph())); });
  }

 private:
  val describe() const {
    const Model& model = session_->model();
    val result = val::object();
    result.set("format", toJs(model.format));
    result.set("inputs", toJsArray(model.inputs, infoToJs));
    result.set("outputs", toJsArray(model.outputs, infoToJs));
    result.set("declarations", toJsArray(model.declarations, declarationToJs));
    result.set("backend", toJs(session_->ledger() ? "webgpu" : "cpu"));
    result.set("operators", session_->graph().sources->size());
    result.set("hasStages", session_->hasStages());
    result.set("stateful", session_->isStateful());
    result.set("relaxedSimd", kernels::usesRelaxedSimd());
    result.set("metadata", toJsArray(model.metadata, [](const auto& entry) {
                 return toJsArray(std::array<std::string_view, 2>{entry.first, entry.second},
                                  [](std::string_view part) { return toJs(part); });
               }));
    return result;
  }

  telemetry::Recorder recorder_;
  std::shared_ptr<WeightFiles> weights_ = std::make_shared<WeightFiles>();
  std::unique_ptr<Session> session_;
  std::vector<Shape> shapes_;
  Places inputs_;
  Places outputs_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(session) {
  emscripten::class_<BoundSession>("Session")
      .constructor<>()
      .function("addWeights", &BoundSession::addWeights)
      .function("load", &BoundSession::load)
      .function("gainsFromGpu", &BoundSession::gainsFromGpu)
      .function("open", &BoundSession::open)
      .function("bind", &BoundSession::bind)
      .function("bindAgain", &BoundSession::bindAgain)
      .function("outputs", &BoundSession::outputs)
      .function("advance", &BoundSession::advance)
      .function("liveBatches", &BoundSession::liveBatches)
      .function("batch", &BoundSession::batch)
      .function("routeOnDevice", &BoundSession::routeOnDevice)
      .function("fillBuffer", &BoundSession::fillBuffer)
      .function("moveToCpu", &BoundSession::moveToCpu)
      .function("cancel", &BoundSession::cancel)
      .function("reset", &BoundSession::reset)
      .function("record", &BoundSession::record)
      .function("events", &BoundSession::events)
      .function("steps", &BoundSession::steps)
      .function("graphText", &BoundSession::graphText);
}

}  // namespace ocellus::bindings
