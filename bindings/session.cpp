// Sessions. npm/engine/native.ts has the types of what crosses here.
#include "runtime/session.h"

#include <emscripten/bind.h>

#include <utility>

#include "graph/printer.h"
#include "kernels/finish.h"
#include "telemetry.h"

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

val placedToJs(const Tensor& tensor) {
  val result = val::object();
  result.set("address", addressOf(tensor.data()));
  result.set("length", tensor.count());
  result.set("shape", toJs(tensor.shape()));
  return result;
}

class BoundSession {
 public:
  /// Takes the file's bytes, and gives the model's description.
  val load(Buffer& file, const val& options) {
    return guarded([&] {
      SessionOptions settings;
      settings.cpu.threads = options["threads"].as<unsigned>();
      settings.import.signature = options["signature"].as<std::string>();
      const val outputs = options["outputs"];
      for (unsigned i = 0; i < lengthOf(outputs); ++i) settings.import.outputs.push_back(outputs[i].as<std::string>());
      session_ = Session::load(std::exchange(file, Buffer()), settings, threadPool(),
                               options["record"].isTrue() ? &recorder_ : nullptr);
      return describe();
    });
  }

  /// Gives the places of the inputs and outputs, which hold until the next call.
  val bind(const val& shapes) {
    return guarded([&] {
      std::vector<Shape> bound(lengthOf(shapes));
      for (unsigned i = 0; i < bound.size(); ++i) bound[i] = dimsFromJs(shapes[i]);
      const Plan& plan = session_->bind(bound);
      val result = val::object();
      result.set("inputs", toJsArray(plan.inputs, placedToJs));
      result.set("outputs", toJsArray(plan.outputs, placedToJs));
      return result;
    });
  }

  /// Whether the run is over.
  bool advance(double milliseconds) {
    bool done = true;
    guard([&] { done = session_->advance(milliseconds) == Progress::Done; });
    return done;
  }

  void cancel() {
    guard([&] { session_->cancel(); });
  }

  void reset() { session_->reset(); }
  void record(bool on) { session_->setSink(on ? &recorder_ : nullptr); }

  val events() {
    return guarded([&] { return takeEvents(recorder_); });
  }

  /// The steps of the bound plan.
  val steps() const {
    return guarded([&] {
      const Plan* plan = session_->plan();
      if (plan == nullptr) return val::array();
      return toJsArray(plan->steps, [&](const auto& step) {
        val result = val::object();
        result.set("nodes", toJsArray(step->origins,
                                      [&](uint32_t origin) { return toJs((*plan->graph.sources)[origin].name); }));
        result.set("backend", toJs(telemetry::sourceName(step->source)));
        result.set("kernel", toJs(step->kernel));
        return result;
      });
    });
  }

  val graphText() const {
    return guarded(
        [&] { return toJs(printGraph(session_->plan() ? session_->plan()->graph : session_->model().graph)); });
  }

 private:
  val describe() const {
    const Model& model = session_->model();
    val result = val::object();
    result.set("format", toJs(model.format));
    result.set("inputs", toJsArray(model.inputs, infoToJs));
    result.set("outputs", toJsArray(model.outputs, infoToJs));
    result.set("stateful", session_->isStateful());
    result.set("relaxedSimd", kernels::usesRelaxedSimd());
    result.set("metadata", toJsArray(model.metadata, [](const auto& entry) {
                 return toJsArray(std::array<std::string_view, 2>{entry.first, entry.second},
                                  [](std::string_view part) { return toJs(part); });
               }));
    return result;
  }

  telemetry::Recorder recorder_;
  std::unique_ptr<Session> session_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(session) {
  emscripten::class_<BoundSession>("Session")
      .constructor<>()
      .function("load", &BoundSession::load)
      .function("bind", &BoundSession::bind)
      .function("advance", &BoundSession::advance)
      .function("cancel", &BoundSession::cancel)
      .function("reset", &BoundSession::reset)
      .function("record", &BoundSession::record)
      .function("events", &BoundSession::events)
      .function("steps", &BoundSession::steps)
      .function("graphText", &BoundSession::graphText);
}

}  // namespace ocellus::bindings
